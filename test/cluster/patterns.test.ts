import { alertsContract } from "../app/contracts/alerts.ts";
import { catalogueContract } from "../app/contracts/catalogue.ts";
import { compareContract } from "../app/contracts/compare.ts";
import { patternsContract } from "../app/contracts/patterns.ts";
import { onPostgres } from "./support/contracts.ts";

compareContract(onPostgres);
patternsContract(onPostgres);
catalogueContract(onPostgres);
alertsContract(onPostgres);
