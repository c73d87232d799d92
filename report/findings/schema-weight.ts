import { limitDescriptions } from '../../core/crd/descriptions.ts';
import { fieldPath, itemsPath, valuesPath } from '../../core/crd/paths.ts';
import { fieldsOf, structureView, versionsOf } from '../../core/crd/schema.ts';
import { stringifyJson, type Json, type JsonObject } from '../../core/json/json.ts';
import { groupBy, sum } from '../../core/lists.ts';
import { memoized } from '../../core/memoized.ts';
import type { KubeObject } from '../../core/kube/object.ts';
import type { Explanation, PathSize, Repeat, SchemaTree } from '../../core/generated/report.ts';
import { mapping } from '../../core/json/view.ts';
import { minifiedSize, noteSizes } from '../input/measure.ts';

type Part = PathSize & { readonly name: string; readonly schema: JsonObject; readonly children: Part[] };

const LISTED = 5;
/** Below this a part is neither split further nor worth naming as a repeat. */
const SMALL = 1024;
/** A version, and fields such as `spec`. */
const TOP_LEVELS = 2;

/** A list or map and its elements are one part, as they are one field to the reader. */
function fieldsBelow(schema: JsonObject, path: string): [name: string, path: string, schema: JsonObject][] {
  const structure = structureView(schema);
  const [items, values] = [structure.items, mapping(structure.additionalProperties)];
  if (items) return fieldsBelow(items, itemsPath(path));
  if (values) return fieldsBelow(values, valuesPath(path));
  return fieldsOf(structure).map(([name, field]) => [name, fieldPath(path, name), field]);
}

const partsOf = memoized((crd: KubeObject): Part[] => {
  const sizes = new Map<Json, number>();
  const partOf = (name: string, path: string, schema: JsonObject, depth = 0): Part => {
    const bytes = sizes.get(schema) ?? noteSizes(schema, sizes);
    const fields = bytes < SMALL && depth >= TOP_LEVELS ? [] : fieldsBelow(schema, path);
    return { name, path, schema, bytes, children: fields.map((field) => partOf(...field, depth + 1)) };
  };
  return versionsOf(crd).map(({ name, schema }) => partOf(name, name, schema));
});

const isMostOf = (part: number, whole: number): boolean => part > 0.9 * whole;

function flatten(parts: readonly Part[], all: Part[] = []): Part[] {
  for (const part of parts) {
    all.push(part);
    flatten(part.children, all);
  }
  return all;
}

/**
 * The parts that weigh most, none inside another. A part gives way to its fields if one of them holds nearly all of
 * it, and so do a version and its top fields, since "spec is big" explains nothing.
 */
function top(roots: readonly Part[], weigh: (part: Part) => number, isWhole?: (part: Part) => boolean): PathSize[] {
  const pick = (part: Part, depth: number): Part[] => {
    const weights = part.children.map((child) => Math.max(0, weigh(child)));
    const isVague = depth < TOP_LEVELS && sum(weights) > weigh(part) / 3;
    const splits = !isWhole?.(part) && (isVague || weights.some((weight) => isMostOf(weight, weigh(part))));
    return splits ? part.children.flatMap((child) => pick(child, depth + 1)) : [part];
  };
  const negligible = sum(roots.map((root) => Math.max(0, weigh(root)))) / 200;
  return roots
    .flatMap((root) => pick(root, 0))
    .map((part) => ({ path: part.path, bytes: weigh(part) }))
    .filter(({ bytes }) => bytes > negligible)
    .toSorted((a, b) => b.bytes - a.bytes)
    .slice(0, LISTED);
}

function grown(parts: readonly Part[], earlier: readonly Part[]): PathSize[] {
  const before = new Map(flatten(earlier).map((part) => [part.path, part]));
  const isNewOrWasSmall = ({ path }: Part): boolean => !before.get(path)?.children.length;
  return top(parts, (part) => part.bytes - (before.get(part.path)?.bytes ?? 0), isNewOrWasSmall);
}

/** The repeats that waste most. What lies inside one that is listed, or merely wraps it, is left out. */
function repeats(parts: readonly Part[]): Repeat[] {
  const shapeOf = ({ schema }: Part): string => stringifyJson({ ...schema, description: undefined });
  const sketchOf = ({ children }: Part): string => children.map(({ name, bytes }) => `${name} ${bytes}`).join();
  const repeated = (some: readonly Part[], keyOf: (part: Part) => string): Part[][] =>
    [...groupBy(some, keyOf).values()].filter((copies) => copies.length > 1);
  const waste = (copies: readonly Part[]): number => sum(copies.slice(1).map(({ bytes }) => bytes));
  const large = flatten(parts).filter(({ bytes }) => bytes >= SMALL);
  const covered = new Set<Part>();
  const found: Repeat[] = [];
  // Most parts differ in the sizes of their fields already, and so need not be written out.
  const groups = repeated(large, sketchOf).flatMap((alike) => repeated(alike, shapeOf));
  for (const copies of groups.toSorted((a, b) => waste(b) - waste(a))) {
    if (found.length === LISTED) break;
    const free = copies.filter(
      (copy) => !flatten([copy]).some((part) => covered.has(part) && isMostOf(part.bytes, copy.bytes)),
    );
    if (free.length < 2) continue;
    for (const part of flatten(free)) covered.add(part);
    found.push({ paths: free.map(({ path }) => path), bytes: Math.min(...free.map(({ bytes }) => bytes)) });
  }
  return found;
}

export function explain(crd: KubeObject, before: KubeObject | undefined): Explanation {
  const parts = partsOf(crd);
  return {
    heaviest: top(parts, ({ bytes }) => bytes),
    grown: before ? grown(parts, partsOf(before)) : [],
    repeats: repeats(parts),
    descriptionBytes: descriptionBytesOf(crd),
  };
}

/** The largest CRDs have often lost their descriptions already, and then need not be copied. */
function descriptionBytesOf(crd: KubeObject): number {
  const isDescribed = versionsOf(crd).some(({ schema }) => stringifyJson(schema).includes('"description":"'));
  return isDescribed ? minifiedSize(crd) - minifiedSize(limitDescriptions(crd, 'drop')) : 0;
}

export function treeOf(crd: KubeObject): SchemaTree {
  const prune = (parts: readonly Part[]): SchemaTree[] =>
    parts
      .filter(({ bytes }) => bytes >= SMALL / 4)
      .map(({ name, bytes, children }) => ({ name, bytes, children: prune(children) }));
  return { name: crd.metadata.name, bytes: minifiedSize(crd), children: prune(partsOf(crd)) };
}
