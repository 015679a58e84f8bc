import { browsingContract } from "../app/contracts/browsing.ts";
import { onSqlite } from "../app/contracts/installation.ts";
import { browser } from "../support/browser.ts";

browsingContract(onSqlite, await browser());
