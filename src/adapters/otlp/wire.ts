import protobuf from "protobufjs";
import { quotedValues } from "../../core/bounded.ts";
import { AssizeError, messageOf } from "../../core/errors.ts";
import { checkCount, checkDepth, checkPartCounts, checkWidth, LIMITS, LimitError } from "../../core/limits.ts";

/** The messages of OTLP that Assize reads and answers with. Protobuf skips the fields that are left out. */
const SCHEMA = `
syntax = "proto3";

message AnyValue {
  oneof value {
    string string_value = 1; bool bool_value = 2; int64 int_value = 3; double double_value = 4;
    ArrayValue array_value = 5; KeyValueList kvlist_value = 6; bytes bytes_value = 7;
  }
}
message ArrayValue { repeated AnyValue values = 1; }
message KeyValueList { repeated KeyValue values = 1; }
message KeyValue { string key = 1; AnyValue value = 2; }
message Resource { repeated KeyValue attributes = 1; }
message Scope { string name = 1; string version = 2; }

message TracesRequest { repeated ResourceSpans resource_spans = 1; }
message ResourceSpans { Resource resource = 1; repeated ScopeSpans scope_spans = 2; }
message ScopeSpans { Scope scope = 1; repeated Span spans = 2; }
message Span {
  bytes trace_id = 1; bytes span_id = 2; bytes parent_span_id = 4; string name = 5; int32 kind = 6;
  fixed64 start_time_unix_nano = 7; fixed64 end_time_unix_nano = 8; repeated KeyValue attributes = 9;
  repeated Event events = 11; repeated Link links = 13; SpanStatus status = 15;
}
message Event { fixed64 time_unix_nano = 1; string name = 2; repeated KeyValue attributes = 3; }
message Link { bytes trace_id = 1; bytes span_id = 2; }
message SpanStatus { string message = 2; int32 code = 3; }

message LogsRequest { repeated ResourceLogs resource_logs = 1; }
message ResourceLogs { Resource resource = 1; repeated ScopeLogs scope_logs = 2; }
message ScopeLogs { Scope scope = 1; repeated LogRecord log_records = 2; }
message LogRecord {
  fixed64 time_unix_nano = 1; int32 severity_number = 2; AnyValue body = 5; repeated KeyValue attributes = 6;
  bytes trace_id = 9; bytes span_id = 10; fixed64 observed_time_unix_nano = 11; string event_name = 12;
}

message Response { PartialSuccess partial_success = 1; }
message PartialSuccess { int64 rejected = 1; string error_message = 2; }
message Status { int32 code = 1; string message = 2; }
`;

export const OTLP = protobuf.parse(SCHEMA).root;
OTLP.resolveAll();

/** The gRPC method by which each signal is exported. */
export const GRPC_METHODS = {
  traces: "/opentelemetry.proto.collector.trace.v1.TraceService/Export",
  logs: "/opentelemetry.proto.collector.logs.v1.LogsService/Export",
  metrics: "/opentelemetry.proto.collector.metrics.v1.MetricsService/Export",
} as const;

export type OtlpSignal = keyof typeof GRPC_METHODS;

/** A protobuf message in the shape of OTLP/JSON, except that its ids are base64. */
export function decodeMessage(name: string, bytes: Uint8Array): unknown {
  const type = OTLP.lookupType(name);
  try {
    checkMessage(type, bytes);
    return type.toObject(type.decode(bytes), { longs: String, bytes: String });
  } catch (cause) {
    if (cause instanceof LimitError) throw cause;
    throw new AssizeError("bad_input", `the body is not OTLP protobuf: ${messageOf(cause)}`, { cause });
  }
}

const PART = /^(Resource|Scope)(Spans|Logs)$|^(Span|LogRecord|Event|Link)$/;
const LENGTH_DELIMITED = 2;

/** Counts what `decode` would build, from the bytes alone: two of them make an empty span. */
function checkMessage(request: protobuf.Type, bytes: Uint8Array): void {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const reader = protobuf.Reader.create(buffer);
  let [values, parts, spans] = [0, 0, 0];
  const walk = (type: protobuf.Type, end: number, depth: number): void => {
    checkDepth(depth, protobuf.util.recursionLimit);
    for (let fields = 1; reader.pos < end; fields++) {
      checkCount(++values, LIMITS.values, "values");
      const tag = reader.uint32();
      const field = type.fieldsById[tag >>> 3];
      if (!field || (tag & 7) !== LENGTH_DELIMITED) {
        reader.skipType(tag & 7);
        continue;
      }
      const length = reader.uint32();
      const inner = field.resolvedType;
      if (inner instanceof protobuf.Type) {
        if (inner.name === "Span" || inner.name === "LogRecord") spans++;
        if (PART.test(inner.name)) checkPartCounts(++parts, spans);
        else checkWidth(fields, true);
        walk(inner, reader.pos + length, depth + 1);
      } else {
        if (field.name === "stringValue")
          values += quotedValues(buffer.toString("latin1", reader.pos, reader.pos + length));
        reader.skip(length);
      }
    }
    if (reader.pos > end) throw new RangeError("a field runs past the end of its message");
  };
  walk(request, buffer.length, 1);
  checkCount(values, LIMITS.values, "values");
}

export function encodeMessage(name: string, message: Record<string, unknown>): Uint8Array {
  const type = OTLP.lookupType(name);
  return type.encode(type.fromObject(message)).finish();
}
