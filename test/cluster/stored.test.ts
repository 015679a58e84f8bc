import { batchesContract } from "../app/contracts/batches.ts";
import { forgettingContract } from "../app/contracts/forgetting.ts";
import { sharingContract } from "../app/contracts/sharing.ts";
import { spacesContract } from "../app/contracts/spaces.ts";
import { spansContract } from "../app/contracts/spans.ts";
import { onPostgres } from "./support/contracts.ts";

spacesContract(onPostgres);
forgettingContract(onPostgres);
batchesContract(onPostgres, ["anthropic"]);
spansContract(async () => (await onPostgres()).store);
sharingContract(onPostgres);
