import { canonicalJson } from '../json/json.ts';
import { defaultChange, keywordChanges, typeChange, type Harm } from './changes-keywords.ts';
import { implicitSchemaOf } from './object-meta.ts';
import { fieldPath, itemsPath, valuesPath } from './paths.ts';
import { IMPLICIT_FIELDS, Structural } from './structural.ts';

export type FieldHarm = Harm & { readonly path: string };

/** `above` holds the new schemas around the place, whose checks may look into it. */
type Place = { readonly path: string; readonly above: readonly Structural[] };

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
const PRUNING_STARTS: Harm = {
  ...PRUNED,
  reason: 'spec.preserveUnknownFields ends, so every field that the schema does not list vanishes at the next write.',
};
const EMBEDDED: Harm = {
  change: 'required-added',
  severity: 'breaking',
  reason: 'The field is now an embedded resource, so it is refused without a valid apiVersion, kind and metadata.',
};
const MALFORMED: Harm = {
  change: 'format-changed',
  severity: 'data-loss',
  reason: 'An embedded resource drops this field unless it is a time.',
};
const RETYPED_IN_RULES: Harm = {
  change: 'format-changed',
  severity: 'breaking',
  reason: 'Without its format the field is plain text to CEL rules, which may then refuse resources.',
};

export function compareSchemas(before: Structural, after: Structural): FieldHarm[] {
  const harms = compare(before, after, { path: '', above: [] });
  const others = harms.filter(({ reason }) => reason !== PRUNED.reason);
  // This is one cause, which would otherwise be found again at every object of the schema.
  return before.keeps === 'all' && others.length < harms.length ? [{ path: '', ...PRUNING_STARTS }, ...others] : harms;
}

const canHold = (schema: Structural, type: string): boolean => schema.type === type || schema.type === 'any';
const inField = ({ path, above }: Place, name: string): Place => ({ path: fieldPath(path, name), above });

/** A removed or retyped field is one finding, however much lies below it. */
function compare(before: Structural, after: Structural, { path, above }: Place): FieldHarm[] {
  if (before.isSameAs(after)) return [];
  const retyped = typeChange(before, after);
  if (retyped?.severity === 'data-loss' && before.type !== 'any') return [{ path, ...retyped }];
  const own = [
    ...(retyped ? [retyped] : []),
    ...(after.isDescribed ? keywordChanges(before, after) : defaultChange(before, after)),
    ...(after.isResource && !before.isResource ? [EMBEDDED] : []),
    ...(changesTypeInRules(before, after, above) ? [RETYPED_IN_RULES] : []),
  ];
  const inside = { path, above: [...above, after] };
  return [
    ...own.map((harm) => ({ path, ...harm })),
    ...(canHold(before, 'object') && canHold(after, 'object') ? compareFields(before, after, inside) : []),
    ...compareItems(before, after, inside),
  ];
}

function compareItems(before: Structural, after: Structural, { path, above }: Place): FieldHarm[] {
  if (!canHold(before, 'array') || !canHold(after, 'array')) return [];
  if (!before.items.isDescribed && !after.items.isDescribed) return [];
  return compare(before.items, after.items, { path: itemsPath(path), above });
}

function changesTypeInRules(before: Structural, after: Structural, above: readonly Structural[]): boolean {
  const { format = '' } = before.keywords;
  if (!['byte', 'date', 'date-time', 'duration'].includes(format) || after.keywords.format) return false;
  return [after, ...above].some(({ keywords }) => keywords['x-kubernetes-validations'].length > 0);
}

/** Under `additionalProperties: false` no entry is pruned, but none can be written again. */
const unlistedOf = (schema: Structural): Structural | undefined =>
  schema.structure.additionalProperties === false ? undefined : schema.unlisted;

const fieldOf = (schema: Structural, name: string): Structural | undefined =>
  schema.listed.get(name) ?? unlistedOf(schema);

function compareFields(before: Structural, after: Structural, place: Place): FieldHarm[] {
  const implicit = before.isResource || after.isResource ? IMPLICIT_FIELDS : [];
  // Where unknown fields end, that one finding also stands for those of them that are now listed.
  const added = unlistedOf(before) && !unlistedOf(after) ? [] : after.listed.keys();
  const names = new Set([...before.listed.keys(), ...added, ...implicit]);
  return [
    ...newlyRequired(before, after, place),
    ...[...names].flatMap((name) => {
      if (implicit.includes(name)) return compareImplicit(before, after, name, inField(place, name));
      return compareField(fieldOf(before, name), fieldOf(after, name), name, inField(place, name));
    }),
    ...compareUnlisted(unlistedOf(before), unlistedOf(after), place),
  ];
}

function compareField(was: Structural | undefined, now: Structural | undefined, name: string, at: Place): FieldHarm[] {
  if (was) return now ? compare(was, now, at) : [{ path: at.path, ...REMOVED }];
  if (now?.keywords.default === undefined || !isNoticed(name, at.above)) return [];
  const reason = 'The new field has a default, with which an enum, bound or combinator above it may refuse resources.';
  return [{ path: at.path, change: 'default-changed', severity: 'breaking', reason }];
}

/** Whether a check that has not changed may come out differently once an object has one more field. */
function isNoticed(name: string, above: readonly Structural[]): boolean {
  const looksAtIt = ({ keywords: { json } }: Structural): boolean => {
    const branches = canonicalJson([json['allOf'], json['anyOf'], json['oneOf'], json['not']].map((one) => one ?? []));
    return (
      json['enum'] !== undefined || [canonicalJson(name), 'Properties"', '"enum"'].some((w) => branches.includes(w))
    );
  };
  return above.at(-1)?.keywords.json['maxProperties'] !== undefined || above.some(looksAtIt);
}

function compareUnlisted(was: Structural | undefined, now: Structural | undefined, place: Place): FieldHarm[] {
  if (!was) return [];
  return now ? compare(was, now, { ...place, path: valuesPath(place.path) }) : [{ path: place.path, ...PRUNED }];
}

/** In a resource the server fixes the shape of these fields, and a schema can only ask more of their values. */
function compareImplicit(before: Structural, after: Structural, name: string, place: Place): FieldHarm[] {
  const [was, now, fixed] = [fieldOf(before, name), fieldOf(after, name), implicitSchemaOf(name)];
  if (!after.isResource) return compareField(fixed, now, name, place);
  const asked = compare(was ?? Structural.ANY, now ?? Structural.ANY, place).filter(
    ({ change, severity }) => severity !== 'data-loss' && change !== 'nullable-changed' && change !== 'type-changed',
  );
  if (before.isResource || !was) return asked;
  const dropped = compare(was, fixed, place).flatMap((harm): FieldHarm[] => {
    if (harm.change === 'type-changed') return [{ ...harm, severity: 'data-loss' }];
    return harm.change === 'format-changed' ? [{ ...harm, ...MALFORMED }] : [harm];
  });
  return [...asked, ...dropped];
}

/** Defaults are filled in before validation, so a required field that has one is never missing. */
function newlyRequired(before: Structural, after: Structural, { path }: Place): FieldHarm[] {
  const added = after.structure.required.filter((name) => !before.structure.required.includes(name));
  return added.flatMap((name): FieldHarm[] => {
    const place = { path: fieldPath(path, name), change: 'required-added' } as const;
    if (after.listed.get(name)?.keywords.default === undefined) {
      return [
        { ...place, severity: 'breaking', reason: 'The field is now required, so resources without it are refused.' },
      ];
    }
    if (!before.listed.has(name)) return [];
    const reason = 'The field is now required. The server fills in its default, but offline validators may not.';
    return [{ ...place, severity: 'behaviour', reason }];
  });
}
