/** Has analytics count every judged conversation again, so that totals rest only on verdicts. No run is changed. */
export const recount = (): string[] => [
  "insert into changes (conversation) select distinct conversation from run_figures where type = 'conversation'",
];
