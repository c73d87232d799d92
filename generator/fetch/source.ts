import type { JsonObject } from '../../core/json/json.ts';
import type { Origin } from '../../core/json/validate.ts';
import type { Source } from '../../core/generated/config.ts';
import type { IndexedOperator, LockedSource } from '../../core/generated/index.ts';
import type { KubeObject } from '../../core/kube/object.ts';

export type SourceRequest = {
  readonly operator: string;
  readonly source: Source;
  /** Where the source stands in bindata.yaml. */
  readonly origin: Origin;
  /** The operator in the existing index. Absent on the first run and with --update, so that pins resolve afresh. */
  readonly locked?: IndexedOperator;
};

export type FetchedSource = {
  /** A file or folder on this machine. */
  readonly path: string;
  /** Stands for `path` in messages. */
  readonly label: string;
  readonly lock: LockedSource;
};

/** A file or folder that a chart lacks, by its path in the chart. */
export type Addition = { readonly file: string } & ({ readonly from: string } | { readonly text: string });

export type ChartRequest = {
  readonly operator: string;
  readonly namespace: string;
  readonly chart: FetchedSource;
  readonly values?: JsonObject;
  /** Absolute paths. */
  readonly valuesFiles: readonly string[];
  readonly kubeVersion?: string;
  readonly apiVersions?: readonly string[];
  /** If given, the chart sees these and the kinds of `kubeVersion` in place of Helm's own list. */
  readonly payloadApis?: readonly string[];
  readonly additions?: readonly Addition[];
  /** Undefined if the config does not say, which leaves hooks out with a warning. */
  readonly runsHooks?: boolean;
  readonly generatedSecrets?: readonly string[];
  /** What is left of an object once the operator's settings have excluded or patched it. */
  readonly preview?: (object: KubeObject) => KubeObject | undefined;
};
