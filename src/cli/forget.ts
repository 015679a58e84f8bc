import type { Command } from "commander";
import { forgetByHand } from "../app/forgetting.ts";
import { plain } from "../report/terminal.ts";
import { examples } from "./examples.ts";
import { withSession } from "./session.ts";

export default function defineForget(command: Command): void {
  command
    .description(
      "Erases conversations with their runs, for good: importing one again stores nothing. Their spend and scores stay, without their attributes.",
    )
    .argument("<id...>", "a conversation's whole id")
    .action((ids: string[]) =>
      withSession(command, async ({ assize, print }) => {
        const copies = await forgetByHand(assize, ids);
        const { config } = assize;
        print({ forgotten: ids, copies }, (terminal) => [
          ...ids.map((id) => `Forgot ${plain(id)}.`),
          ...copies.map((id) => `Forgot ${plain(id)}, which held a copy.`),
          ...(config.store
            ? terminal.wrap("PostgreSQL holds deleted rows until it vacuums, and in its WAL and backups.")
            : []),
          ...(config.kafka
            ? terminal.wrap("Kafka holds the rounds and closed runs until its topics' retention ends.")
            : []),
        ]);
      }),
    );
  examples(command, "assize forget c-42");
}
