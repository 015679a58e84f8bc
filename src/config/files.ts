import { readFileSync, statSync } from "node:fs";
import { getSystemErrorMap } from "node:util";
import { Composer, CST, type Document, isNode, Lexer, LineCounter, Parser, visit } from "yaml";
import type { z } from "zod";
import { AssizeError, messageOf, pathText } from "../core/errors.ts";
import { checkDepth, checkWidth, LIMITS, LimitError, limitText } from "../core/limits.ts";
import { Sources } from "./sources.ts";
import {
  blankValue,
  findMistake,
  hasNoValue,
  locateInYaml,
  numberHint,
  SpelledNumbers,
  withoutCurlyQuotes,
} from "./typed-yaml.ts";

/** Why a file could not be read, without the system call and path that Node adds. */
export function whyUnreadable(error: unknown): string {
  const { errno, code } = error as NodeJS.ErrnoException;
  if (code === "ERR_ENCODING_INVALID_ENCODED_DATA") return "not UTF-8 text; save it as UTF-8";
  return getSystemErrorMap().get(errno ?? 0)?.[1] ?? messageOf(error);
}

/** The text of a small file that a person wrote. */
export function readText(file: string, mostBytes: number = LIMITS.documentBytes): string {
  Sources.recording?.watch(file);
  try {
    if (statSync(file).size > mostBytes) throw new LimitError(`larger than the limit of ${limitText(mostBytes)}`);
    const text = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
    Sources.recording?.noteContent(text);
    return text;
  } catch (cause) {
    throw new AssizeError("bad_config", `${file}: ${whyUnreadable(cause)}`, { cause });
  }
}

/** A YAML file's content, with a way to blame one of its keys. */
export interface YamlFile<T> {
  value: T;
  /** An error that starts with the file, line and key. */
  fault(path: readonly PropertyKey[], message: string): AssizeError;
}

/** Reads a YAML or JSON file against a schema. With `env`, `${NAME}` in a value stands for that variable. */
export function readYaml<T>(file: string, schema: z.ZodType<T>, env?: NodeJS.ProcessEnv): YamlFile<T> {
  const lineCounter = new LineCounter();
  const text = readText(file, LIMITS.yamlBytes).replace(/\r\n?/g, "\n");
  const at = (offset: number | undefined, message: string) => {
    const { line } = lineCounter.linePos(offset ?? 0);
    return new AssizeError("bad_config", `${file}:${line}: ${message}${pasteHint(text.split("\n")[line - 1] ?? "")}`);
  };
  const document = parseWithinLimits(text, lineCounter, at);
  const [syntax] = document.errors;
  if (syntax) throw at(syntax.pos[0], syntax.message);
  const mistake = findMistake(document, text);
  if (mistake) throw at(mistake.offset, mistake.message);

  const fault = (path: readonly PropertyKey[], message: string) => {
    const { key, value, typed } = locateInYaml(document, path);
    const node = key ?? value;
    return at(
      isNode(node) && node !== document.contents ? node.range?.[0] : 0,
      `${pathText(typed) || "the file"} ${message}`,
    );
  };

  let hasEmpty = false;
  visit(document, {
    Scalar(_key, node) {
      node.value = withoutCurlyQuotes(node);
      if (!env || typeof node.value !== "string") return;
      node.value = node.value.replace(/\$\{(\w+)\}/g, (_whole, name: string) => {
        const value = env[name];
        if (value === undefined) throw at(node.range?.[0], `the environment variable ${name} is not set.`);
        return value;
      });
    },
    Pair(_key, pair) {
      hasEmpty ||= hasNoValue(pair);
    },
  });
  const content = (): unknown => {
    try {
      return document.toJS() ?? {};
    } catch (error) {
      throw at(undefined, messageOf(error));
    }
  };

  if (hasEmpty) {
    const blank = blankValue(document, schema.safeParse(content(), { reportInput: true }).error?.issues ?? []);
    if (blank) throw fault(blank, "has no value. Give it one, or remove the key.");
    // Any other key with nothing after it, as when all its entries are commented out, is a key left out.
    visit(document, {
      Map(_key, map) {
        map.items = map.items.filter((pair) => !hasNoValue(pair));
      },
    });
  }

  const numbers = new SpelledNumbers(document);
  const parse = (): z.ZodSafeParseResult<T> => {
    const result = schema.safeParse(content(), { error: wording });
    const settled = numbers.settle(result.error?.issues ?? []);
    for (const node of settled) {
      const ambiguity = numbers.ambiguity(node);
      if (ambiguity) throw at(node.range?.[0], ambiguity);
    }
    return settled.length > 0 ? parse() : result;
  };
  const parsed = parse();
  if (parsed.success) return { value: parsed.data, fault };
  // A misspelt key also leaves the right one missing, and the misspelling is the one to point at.
  const { issues } = parsed.error;
  const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0];
  const path = issue?.code === "unrecognized_keys" ? [...issue.path, ...issue.keys.slice(0, 1)] : (issue?.path ?? []);
  const complaint = issue?.message.replace(/^(?=[A-Z])/, "is wrong: ") ?? "is wrong";
  throw fault(path, complaint + numberHint(locateInYaml(document, path).value));
}

/** The file's one document. Its depth and width are checked as it is read, since building it is recursive. */
function parseWithinLimits(
  text: string,
  lineCounter: LineCounter,
  at: (offset: number | undefined, message: string) => AssizeError,
): Document.Parsed {
  const parser = new Parser(lineCounter.addNewLine);
  const tokens: CST.Token[] = [];
  lineCounter.addNewLine(0);
  try {
    for (const lexeme of new Lexer().lex(text)) {
      tokens.push(...parser.next(lexeme));
      const top = parser.stack.at(-1);
      if (!CST.isCollection(top)) continue;
      // The document is on the stack too.
      checkDepth(parser.stack.length - 1);
      checkWidth(top.items.length, "start" in top ? top.start.source === "[" : top.type === "block-seq");
    }
  } catch (error) {
    throw error instanceof LimitError ? at(parser.offset, `${error.message}.`) : error;
  }
  tokens.push(...parser.end());
  // The parser's own check for repeated keys is quadratic, so `findMistake` does it.
  const [document, second] = new Composer({ merge: true, uniqueKeys: false }).compose(tokens, true, text.length);
  if (!document || second) throw at(second?.range[0], 'a second document starts here. Remove the "---".');
  return document;
}

/** What comes along when YAML is copied from a page or a chat, and which the parser's message would not name. */
function pasteHint(line: string): string {
  if (line.startsWith("```")) return " (the line is a Markdown fence; remove it)";
  return line.includes("\u00a0") ? " (the line has a no-break space; type a plain one)" : "";
}

const KINDS: Record<string, string> = {
  string: "text",
  object: "a mapping",
  record: "a mapping",
  array: "a list",
  int: "a whole number",
  boolean: "true or false",
};

const wording: z.core.$ZodErrorMap = (issue) => {
  switch (issue.code) {
    case "unrecognized_keys": {
      const shape =
        issue.inst?._zod.def && "shape" in issue.inst._zod.def ? Object.keys(Object(issue.inst._zod.def.shape)) : [];
      return `is not a known key. Known: ${shape.join(", ")}.`;
    }
    case "invalid_type":
      return issue.input === undefined ? "is missing." : `must be ${KINDS[issue.expected] ?? `a ${issue.expected}`}.`;
    case "invalid_value":
      return `must be one of: ${issue.values.join(", ")}.`;
    default:
      return undefined;
  }
};
