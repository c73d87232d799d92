import { KEYWORD_CHECKS, typeChange, type Harm } from './changes-keywords.ts';
import {
  ANYTHING,
  defaultOfField,
  fieldPath,
  fieldsOf,
  IMPLICIT_FIELDS,
  itemsPath,
  listedField,
  schemaOf,
  unlistedOf,
  valuesPath,
  type KeywordsView,
  type StructureView,
} from './schema.ts';
import type { JsonObject } from '../json/json.ts';

export type FieldHarm = Harm & { readonly path: string };

const REMOVED: Harm = {
  change: 'field-removed',
  severity: 'data-loss',
  reason: 'The field is removed, so stored values vanish at the next write.',
};
const PRUNED: Harm = {
  change: 'unknown-fields-changed',
  severity: 'data-loss',
  reason: 'Fields that the schema does not list are no longer kept, and vanish at the next write.',
};

/** A removed or retyped field is one finding, however much lies below it. */
export function compareSchemas(before: JsonObject, after: JsonObject, path = ''): FieldHarm[] {
  if (after === ANYTHING) return [];
  const [was, now] = [schemaOf(before), schemaOf(after)];
  const retyped = typeChange(was.keywords, now.keywords);
  if (retyped?.severity === 'data-loss') return [{ path, ...retyped }];
  const own = [...(retyped ? [retyped] : []), ...KEYWORD_CHECKS.flatMap((check) => check(was.keywords, now.keywords))];
  const [itemsBefore, itemsAfter] = [was.structure.items, now.structure.items];
  return [
    ...own.map((harm) => ({ path, ...harm })),
    ...newlyRequired(was.structure, now.structure, path),
    ...listedFields(was.structure, now.structure, path),
    ...(holdsFields(now.keywords) ? unlistedFields(was.structure, now.structure, path) : []),
    ...(itemsBefore && itemsAfter ? compareSchemas(itemsBefore, itemsAfter, itemsPath(path)) : []),
  ];
}

const holdsFields = (schema: KeywordsView): boolean =>
  (schema.type ?? 'object') === 'object' && schema['x-kubernetes-int-or-string'] !== true;

/** Defaults are filled in before validation, so a required field that has one is never missing. */
function newlyRequired(before: StructureView, after: StructureView, path: string): FieldHarm[] {
  const added = after.required.filter((name) => !before.required.includes(name));
  return added.flatMap((name): FieldHarm[] => {
    const place = { path: fieldPath(path, name), change: 'required-added' } as const;
    if (defaultOfField(after, name) === undefined) {
      return [
        { ...place, severity: 'breaking', reason: 'The field is now required, so resources without it are refused.' },
      ];
    }
    if (listedField(before, name) === undefined) return [];
    const reason = 'The field is now required. The server fills in its default, but offline validators may not.';
    return [{ ...place, severity: 'behaviour', reason }];
  });
}

function listedFields(before: StructureView, after: StructureView, path: string): FieldHarm[] {
  const isResource = path === '' || after['x-kubernetes-embedded-resource'] === true;
  return fieldsOf(before).flatMap(([name, was]) => {
    const isImplicit = isResource && IMPLICIT_FIELDS.includes(name);
    const now = listedField(after, name) ?? (isImplicit ? ANYTHING : unlistedOf(after));
    if (!now) return [{ path: fieldPath(path, name), ...REMOVED }];
    const harms = compareSchemas(was, now, fieldPath(path, name));
    return isImplicit ? harms.filter((harm) => harm.severity !== 'data-loss') : harms;
  });
}

function unlistedFields(before: StructureView, after: StructureView, path: string): FieldHarm[] {
  const [was, now] = [unlistedOf(before), unlistedOf(after)];
  if (!was) return [];
  if (!now) return [{ path, ...PRUNED }];
  const isImplicit = (name: string): boolean => path === '' && IMPLICIT_FIELDS.includes(name);
  const newlyListed = fieldsOf(after).filter(([name]) => !listedField(before, name) && !isImplicit(name));
  return [
    ...compareSchemas(was, now, valuesPath(path)),
    ...newlyListed.flatMap(([name, schema]) => compareSchemas(was, schema, fieldPath(path, name))),
  ];
}
