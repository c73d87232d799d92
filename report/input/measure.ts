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

/** A character that JSON escapes, or that takes more than one byte. */
const NEEDS_CARE = /[^ !#-[\]-~]/;

/** The minified size of a value, in one pass that notes the size of each list and mapping in it in `sizes`. */
export function noteSizes(value: Json, sizes: Map<Json, number>): number {
  if (typeof value === 'string' && !NEEDS_CARE.test(value)) return value.length + '""'.length;
  if (typeof value !== 'object' || value === null) return minifiedSize(value);
  // Each member is followed by a comma or by the closing bracket.
  let members = 0;
  if (Array.isArray(value)) for (const item of value) members += noteSizes(item, sizes) + 1;
  else {
    for (const key in value) {
      const member = value[key];
      if (member !== undefined) members += noteSizes(key, sizes) + ':'.length + noteSizes(member, sizes) + 1;
    }
  }
  const size = 1 + Math.max(members, 1);
  sizes.set(value, size);
  return size;
}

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
