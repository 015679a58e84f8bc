import { onSqlite } from "./contracts/installation.ts";
import { sharingContract } from "./contracts/sharing.ts";

sharingContract(onSqlite);
