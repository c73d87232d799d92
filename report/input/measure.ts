import { ADDED_BY_SERVER, escapedSize, escapesIn, storedSize } from '../../core/crd/size.ts';
import { stringifyJson, type Json } from '../../core/json/json.ts';
import type { KubeObject } from '../../core/kube/object.ts';

export type Measure = {
  readonly minified: number;
  /** As Go writes JSON, with six bytes for each `<`, `>` and `&`. */
  readonly escaped: number;
  /** What etcd holds once the CRD is established. */
  readonly stored: number;
};

export const minifiedSize = (value: Json): number => Buffer.byteLength(stringifyJson(value));

export function measure(crd: KubeObject): Measure {
  const escaped = escapedSize(crd);
  return { minified: minifiedSize(crd), escaped, stored: storedSize(crd, escaped) };
}

/** The end of `openAPIV3Schema:`. A search is fastest when it starts with a rare character. */
const SCHEMA_KEY = 'V3Schema:';

/**
 * The same without parsing, for a payload's CRD that has one schema. The index gives the escaped size, and the
 * generator's YAML holds `<`, `>` and `&` only where the JSON does.
 */
export function measureIndexed(escaped: number, yaml: Uint8Array): Measure | undefined {
  const text = Buffer.from(yaml.buffer, yaml.byteOffset, yaml.length);
  if (text.includes(SCHEMA_KEY, text.indexOf(SCHEMA_KEY) + 1)) return undefined;
  return { minified: escaped - escapesIn(text), escaped, stored: escaped + ADDED_BY_SERVER };
}
