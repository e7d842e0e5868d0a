// The replies of the API, as docs/inspector-api.md describes them. For the type checker alone.

interface World {
  title: string;
  step: number;
  time: number;
  entities: number;
  threads: number;
  paused: boolean;
  read_only: boolean;
}

interface Field {
  name: string;
  type: string;
  count: number;
  choices: { name: string; value: number }[];
}

interface Component {
  name: string;
  kind: string;
  size: number;
  enableable: boolean;
  transient: boolean;
  singleton: boolean;
  fields: Field[];
}

interface Types {
  components: Component[];
  links: { name: string; symmetric: boolean; fields: Field[] }[];
}

type Scalar = string | number | boolean | null;
type Value = Record<string, Scalar | Scalar[]> | null;

interface Held {
  name: string;
  enabled: boolean;
  value?: Value;
  buffer?: { total: number; elements: Value[] };
}

interface Links {
  name: string;
  direction: "targets" | "sources";
  total: number;
  entities: { id: string; name: string | null; value: Value }[];
}

interface Entity {
  id: string | null;
  name: string | null;
  alive: boolean;
  components: Held[];
  links: Links[];
}

interface Row {
  id: string;
  name: string | null;
  children: number;
  components: string[];
}

interface System {
  name: string;
  enabled: boolean;
  exclusive: boolean;
  runs: string;
  waits: { for: string; reason: string; by_batch: boolean }[];
}

interface Phase {
  name: string;
  view: boolean;
  systems: System[];
}

interface Times {
  recent_ns: number[];
  worst_ms: number;
  worst_step: number;
}

interface Profile {
  traced: boolean;
  median_ms: number;
  p99_ms: number;
  times: Times;
  systems: { name: string; mean_ms: number; entities: number; times: Times | null }[];
}

interface TraceEvent {
  name: string;
  cat?: string;
  ph: string;
  tid: number;
  ts: number;
  dur: number;
  args?: { name?: string; step?: number };
}

interface Channel {
  name: string;
  delivered: number;
  dropped: number;
  unread: number;
  waiting: number;
  capacity: number;
}

interface Replies {
  world: World;
  types: Types;
  entities: { total: number; entities: Row[] };
  entity: Entity;
  map: { total: number; entities: string; x: string; y: string; colour: string | null };
  plots: {
    plots: { entity: string | null; field: string; steps: number[]; values: (number | null)[] }[];
  };
  history: { steps: number[]; too_large: boolean };
  time: World;
  threads: World;
  schedule: { phases: Phase[] };
  profile: Profile;
  trace: { traceEvents: TraceEvent[] };
  prediction: {
    predictions: { cores: number; speedup: number; serial_fraction: number; limit: string }[];
  };
  channels: { step: number; channels: Channel[] };
  memory: {
    bytes: number;
    total: number;
    history_bytes: number;
    archetypes: {
      components: string[];
      entities: number;
      chunks: number;
      fill: number;
      bytes: number;
    }[];
    links: { name: string; count: number; bytes: number }[];
  };
  console: { output: string };
}
