import { inject } from "vitest";
import { browsingContract } from "../app/contracts/browsing.ts";
import { browser } from "../support/browser.ts";
import { newDatabase } from "./support/postgres.js";

const onPostgres = async () => ({ store: { url: await newDatabase(inject("cluster").postgres.url) } });

browsingContract(onPostgres, await browser());
