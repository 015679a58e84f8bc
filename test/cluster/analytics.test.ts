import { figuresContract } from "../app/contracts/figures.ts";
import { findContract } from "../app/contracts/find.ts";
import { lateRoundsContract } from "../app/contracts/gaps.ts";
import { resultsContract } from "../app/contracts/results.ts";
import { spendContract } from "../app/contracts/spend.ts";
import { onPostgres } from "./support/contracts.ts";

spendContract(onPostgres);
resultsContract(onPostgres);
findContract(onPostgres);
figuresContract(onPostgres);
lateRoundsContract(onPostgres);
