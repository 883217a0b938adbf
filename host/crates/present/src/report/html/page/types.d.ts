// The page's data, as the modules beside this folder write it. Fields that the page does not read are left out.
// A pack is the name of a part of the data that `unpack` opens.

type Pack = string;

interface Campaigns {
  version: string;
  how_to_read_counts: string;
  cores: Core[];
  forms: Form[];
  summaries: Summary[];
}

interface Core {
  file: string;
  target: {
    timing: "pmu" | "timer" | "instructions" | "model";
    emulated?: boolean;
    environment: "bare-metal" | "linux";
    cpu: string;
    isa: string;
    vector_bits: number | null;
    llvm_version: string | null;
    llvm_model?: { model: string; written_for: string | null };
    unfinished?: string;
  };
  headline: string;
  details: [firstOpcode: string, Pack][];
  snippets: [SnippetResult, Pack][];
  pipeline: Pack | null;
  probes: Pack | null;
}

interface Form {
  opcode: string;
  asm: string;
  type: string | null;
  family: string;
  also?: string[];
  summaries: (number | null)[];
}

interface Summary {
  status: string;
  reason: string | null;
  latency: string;
  throughput: string;
  uops: string;
  pairs: string;
  is_doubtful: boolean;
  variants?: Record<string, [pairs: string, throughput: string]>;
}

interface Part<Item> {
  items: Item[];
  listings: string[];
}

interface Evidence {
  lines: [what: string, sum: string, listing: number | null][];
  notes: string[];
}

interface Figure {
  label: string;
  heading: string;
  text: string;
  value: number | null;
  evidence: Evidence;
}

interface Detail {
  name: string;
  asm: string;
  status: string;
  warnings: string[];
  figures: Figure[];
  group: number | null;
  pipeline: string[];
}

interface SnippetResult {
  per: "execution" | "iteration" | "call";
  assumed?: { of: string; value: string; role: string }[];
  returned?: string;
  returns?: string | null;
  value?: string | null;
  buffers?: { argument: number; bytes: number; crc32: number }[];
  sweep?: { series: string; name: string; value: number | null };
  name: string;
  status: string;
  reason: string | null;
  cycles: number | null;
  events: Record<string, number | null>;
  warnings: string[];
}

interface Group {
  name: string;
  title: string;
  members: string[];
  figures: [latency: string, throughput: string];
  slots: number;
  uses: { pipes: number[]; cycles: number }[];
  fit_error: string;
  is_doubtful: boolean;
  summary: string[];
}

interface Table<Row> {
  rows: Row[];
  rows_a_part: number;
  evidence: Pack[];
}

type TableName = "pairing" | "forwarding" | "deliveries" | "fusion";
type Pairing = [first: number, second: number, together: boolean | null, delay: number | null];

interface Pipeline {
  facts: [string, string][];
  warnings: string[];
  pipes: number;
  groups: Group[];
  ungrouped: Record<string, string[]>;
  pairing: Table<Pairing>;
  forwarding: Table<[producer: number, output: string, consumer: number, input: string, advance: number]>;
  deliveries: Table<[producer: string, output: string, consumer: string, cycles: number]>;
  fusion: Table<[asm: string, adjacent: number | null, apart: number | null, fused: boolean | null]>;
  consumers: string[];
}

interface Forwarded {
  store_bytes: number;
  store_offset: number;
  load_bytes: number;
  load_offset: number;
  cycles: number;
}

interface Probes {
  findings: {
    name: string;
    value: number | null;
    low: number | null;
    high: number | null;
    claimed: number | null;
    reason: string | null;
    warnings: string[];
    curve: string | null;
  }[];
  curves: {
    name: string;
    method: string;
    x_unit: string;
    y_unit: string;
    event: string | null;
    points: { x: number; y: number; count: number | null }[];
    steps: string[];
  }[];
  store_forwarding: Forwarded[];
  texts: string[];
  tuning: string[];
}

// The rest are the page's own.

interface Spelling {
  mnemonic: string;
  suffix: string;
  shape: string[];
}

interface Row {
  form: Form;
  /** The variant in which the cores differ, if the main case is alike. */
  variant: string;
  /** The way of writing it that the search found. */
  spelt?: string;
}

interface Mark {
  name: string;
  text: string;
  value: number;
  low: number;
  high: number;
}

interface Curve {
  label: Child[];
  points: [number, number][];
  marks?: Mark[];
  /** Chooses its colour and dashes, which are otherwise by its place. */
  look?: number;
}

type Child = Node | string | null | undefined | false;
type Panel = [title: string, ...content: Child[]];
