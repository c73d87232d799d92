import { limitDescriptions } from '../../core/crd/descriptions.ts';
import { fieldPath, itemsPath, valuesPath } from '../../core/crd/paths.ts';
import { fieldsOf, structureView, versionsOf } from '../../core/crd/schema.ts';
import { escapedSize, SENDABLE_LIMIT, STORABLE_LIMIT, storedSize } from '../../core/crd/size.ts';
import { entriesOf, type Json } from '../../core/json/json.ts';
import { mapping } from '../../core/json/view.ts';
import { CRD } from '../../core/kube/kinds.ts';
import { isKind, type KubeObject } from '../../core/kube/object.ts';
import { grouped } from '../../core/lists.ts';
import { memoized } from '../../core/memoized.ts';

/** Measuring is a good part of the work on a CRD, and both the check and the index ask. */
export const sizeOf = memoized((object: KubeObject): number => escapedSize(object));

type Part = readonly [path: string, value: Json];
type Split = (whole: Part) => Part[];

const intoValues: Split = ([path, value]) =>
  entriesOf(mapping(value)).map(([key, item]) => [fieldPath(path, key), item]);

const intoSchemas: Split = ([path, schema]) => {
  const structure = structureView(schema);
  const values = mapping(structure.additionalProperties);
  if (structure.items) return [[itemsPath(path), structure.items]];
  return values ? [[valuesPath(path), values]] : fieldsOf(structure).map(([key, item]) => [fieldPath(path, key), item]);
};

/** Goes down for as long as one part has a good share of the whole. */
function heaviest(parts: readonly Part[], split: Split, least: number): { path: string; size: number } | undefined {
  const sizes = parts.map(([, value]) => escapedSize(value));
  const size = sizes.reduce((most, other) => Math.max(most, other), 0);
  const part = parts[sizes.indexOf(size)];
  return part && size >= least
    ? (heaviest(split(part), split, Math.max(least, size / 4)) ?? { path: part[0], size })
    : undefined;
}

/** Says where the bytes of an object that is too large are, and offers only what would help. */
export function howToShrink(object: KubeObject): string {
  const versions = isKind(object, CRD) ? versionsOf(object).map(({ name, schema }): Part => [name, schema]) : [];
  const found =
    versions.length > 0 ? heaviest(versions, intoSchemas, 0) : heaviest(intoValues(['', object]), intoValues, 0);
  const where = `${found?.path} takes ${grouped(found?.size ?? 0)} bytes.`;
  if (versions.length === 0) return `${where} Split the object.`;
  const bare = limitDescriptions(object, 'drop');
  const fitsBare = storedSize(bare) < STORABLE_LIMIT && escapedSize(bare) < SENDABLE_LIMIT;
  if (fitsBare) return `${where} Set "descriptions: drop" for the operator.`;
  const otherwise = versions.length > 1 ? ', or remove an old version' : '';
  return `${where} With a patch, replace a large field's schema by "x-kubernetes-preserve-unknown-fields: true"${otherwise}.`;
}
