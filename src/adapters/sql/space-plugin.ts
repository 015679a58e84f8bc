import {
  AliasNode,
  AndNode,
  BinaryOperationNode,
  ColumnNode,
  type DeleteQueryNode,
  IdentifierNode,
  type InsertQueryNode,
  type JoinNode,
  type KyselyPlugin,
  type OperationNode,
  OperationNodeTransformer,
  OperatorNode,
  ParensNode,
  PrimitiveValueListNode,
  type RawNode,
  ReferenceNode,
  SelectionNode,
  SelectQueryNode,
  TableNode,
  type UpdateQueryNode,
  ValueListNode,
  ValueNode,
  ValuesNode,
  WhereNode,
} from "kysely";
import { BELONGS_TO, type Db } from "./schema.ts";

const SPACE = ColumnNode.create("space");
const OF_A_SPACE = Object.entries(BELONGS_TO).flatMap(([table, owner]) => (owner === "space" ? table : []));
const NAMED_IN_TEXT = new RegExp(`\\b(?:from|join|into|update)\\s+"?(${OF_A_SPACE.join("|")}|assize_\\w+)\\b`, "i");

/**
 * A connection on which every statement reads, changes and adds only the rows of one space. It is the one place where
 * spaces are kept apart, so no query names a space and none can forget to. SQL that is written as text must give a
 * table as `sql.table(name)`, with no alias, and may only read it. Any other mention is refused.
 */
export function confinedTo(space: string, db: Db): Db {
  const transformer = new SpaceTransformer(space);
  const plugin: KyselyPlugin = {
    transformQuery: ({ node }) => transformer.transformNode(node),
    transformResult: async ({ result }) => result,
  };
  return db.withPlugin(plugin);
}

/** The same connection or transaction, with the rows of every space. */
export function everySpace(db: Db): Db {
  return db.withoutPlugins();
}

/** A subquery passes through the plugin when it is built into a query, and again with that query. */
const confined = new WeakSet<OperationNode>();

/** Most of a statement's nodes. Copying them would change nothing. */
const HOLDS_NO_QUERY = new Set<OperationNode["kind"]>([
  "ColumnNode",
  "IdentifierNode",
  "OperatorNode",
  "PrimitiveValueListNode",
  "ReferenceNode",
  "TableNode",
  "ValueNode",
]);

class SpaceTransformer extends OperationNodeTransformer {
  constructor(private readonly space: string) {
    super();
  }

  override transformNode<Node extends OperationNode | undefined>(node: Node): Node {
    return !node || HOLDS_NO_QUERY.has(node.kind) ? node : super.transformNode(node);
  }

  protected override transformSelectQuery(node: SelectQueryNode): SelectQueryNode {
    if (confined.has(node)) return node;
    const query = this.#filtered(super.transformSelectQuery(node), node.from?.froms);
    confined.add(query);
    return query;
  }

  protected override transformUpdateQuery(node: UpdateQueryNode): UpdateQueryNode {
    return this.#filtered(super.transformUpdateQuery(node), [node.table, ...(node.from?.froms ?? [])]);
  }

  protected override transformDeleteQuery(node: DeleteQueryNode): DeleteQueryNode {
    return this.#filtered(super.transformDeleteQuery(node), [...node.from.froms, ...(node.using?.tables ?? [])]);
  }

  protected override transformJoin(node: JoinNode): JoinNode {
    return { ...super.transformJoin(node), table: this.#ownRows(node.table) };
  }

  protected override transformRaw(node: RawNode): RawNode {
    const table = NAMED_IN_TEXT.exec(node.sqlFragments.join("?"))?.[1];
    if (table) throw new Error(`SQL names ${table} as text, and so would see every space. Use sql.table("${table}").`);
    return { ...node, parameters: node.parameters.map((parameter) => this.#ownRows(parameter)) };
  }

  protected override transformInsertQuery(node: InsertQueryNode): InsertQueryNode {
    const query = super.transformInsertQuery(node);
    if (!spacedTable(query.into)) return query;
    const { columns = [], values, onConflict } = query;
    return {
      ...query,
      columns: [...columns, SPACE],
      values: this.#withSpace(values),
      onConflict: onConflict?.columns ? { ...onConflict, columns: [...onConflict.columns, SPACE] } : onConflict,
    };
  }

  #withSpace(rows: OperationNode | undefined): OperationNode {
    const value = ValueNode.create(this.space);
    if (rows && SelectQueryNode.is(rows)) {
      const selection = SelectionNode.create(AliasNode.create(value, IdentifierNode.create("space")));
      return SelectQueryNode.cloneWithSelections(rows, [selection]);
    }
    if (!rows || !ValuesNode.is(rows)) throw new Error("a space's rows must be inserted from values or a built query");
    return ValuesNode.create(
      rows.values.map((row) =>
        PrimitiveValueListNode.is(row)
          ? PrimitiveValueListNode.create([...row.values, this.space])
          : ValueListNode.create([...row.values, value]),
      ),
    );
  }

  #filtered<Query extends { where?: WhereNode }>(query: Query, sources: readonly (OperationNode | undefined)[] = []) {
    const own = sources.flatMap((source) => {
      const found = spacedTable(source);
      if (!found) return [];
      const column = ReferenceNode.create(SPACE, TableNode.create(found.as));
      return BinaryOperationNode.create(column, OperatorNode.create("="), ValueNode.create(this.space));
    });
    if (own.length === 0) return query;
    const conditions: OperationNode[] = query.where ? [ParensNode.create(query.where.where), ...own] : own;
    return { ...query, where: WhereNode.create(conditions.reduce((all, one) => AndNode.create(all, one))) };
  }

  /** In place of a table, its rows in this space under the same name. Both databases plan that as they do the table. */
  #ownRows(node: OperationNode): OperationNode {
    const found = spacedTable(node);
    if (!found) return this.transformNode(node);
    const table = TableNode.create(found.name);
    const all = SelectQueryNode.cloneWithSelections(SelectQueryNode.createFrom([table]), [
      SelectionNode.createSelectAll(),
    ]);
    return AliasNode.create(this.transformSelectQuery(all), IdentifierNode.create(found.as));
  }
}

/** The table or view that a node names, if its rows belong to spaces, and what the query calls it. */
function spacedTable(node: OperationNode | undefined): { name: string; as: string } | undefined {
  if (node && AliasNode.is(node) && IdentifierNode.is(node.alias)) {
    const found = spacedTable(node.node);
    return found && { name: found.name, as: node.alias.name };
  }
  if (!node || !TableNode.is(node)) return undefined;
  const { name } = node.table.identifier;
  return OF_A_SPACE.includes(name) || name.startsWith("assize_") ? { name, as: name } : undefined;
}
