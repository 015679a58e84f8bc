import { spansContract } from "../../app/contracts/spans.ts";

spansContract();
