/**
 * What validation ratcheting leaves a resource that fails a new check. The API server forgives an error if the value
 * that the check is on has not changed. It can pair the items of a list only by their map keys, so in any other list it
 * compares the whole list.
 */
import type { SchemaBreak } from '../../core/crd/changes.ts';
import { splitPath } from '../../core/crd/paths.ts';
import type { Step, Structural } from '../../core/crd/structural.ts';
import type { Ratcheting, SchemaChange } from '../../core/generated/report.ts';

const VALIDATIONS: ReadonlySet<SchemaChange> = new Set([
  'required-added',
  'enum-narrowed',
  'bound-tightened',
  'pattern-changed',
  'format-changed',
  'rule-added',
]);

const isUnkeyedList = ({ type, keywords }: Structural): boolean =>
  type === 'array' && keywords['x-kubernetes-list-type'] !== 'map';

/** The server never takes a field that has no schema for unchanged, nor the objects around it. */
function isComparable(schema: Structural): boolean {
  if (isUnkeyedList(schema)) return true;
  if (schema.type === 'array') return isComparable(schema.items);
  if (schema.isResource || !schema.isDescribed || schema.keeps !== 'listed') return false;
  return [...schema.listed.values(), ...(schema.unlisted ? [schema.unlisted] : [])].every(isComparable);
}

/** `trail` leads from the new root towards the break's path. Undefined where ratcheting is beside the point, or unsure. */
export function ratchetingOf(found: SchemaBreak, trail: readonly Step[]): Ratcheting | undefined {
  if (found.severity !== 'breaking') return undefined;
  if (found.change === 'list-type-changed') return 'nothing';
  if (!VALIDATIONS.has(found.change)) return undefined;
  if (found.rule?.includes('oldSelf') || ['apiVersion', 'kind'].includes(found.path)) return 'unratcheted';
  return found.change === 'required-added' ? ofRequired(found.path, trail) : ofValue(found.path, trail);
}

/** The break may also be that the field has become an embedded resource, whose checks are not ratcheted. */
function ofRequired(path: string, trail: readonly Step[]): Ratcheting | undefined {
  if (trail.some((step) => step.path === path && step.schema.isResource)) return undefined;
  const holders = trail.filter((step) => step.path !== path);
  return ofValue(splitPath(path).parent, holders);
}

const SCOPES: ReadonlyMap<string, Ratcheting> = new Map([
  ['object', 'object'],
  ['array', 'list'],
]);

function ofValue(path: string, trail: readonly Step[]): Ratcheting | undefined {
  const checked = trail.at(-1);
  if (checked?.path !== path) return undefined;
  if (path === '') return 'unratcheted';
  if (trail.some(({ schema }) => isUnkeyedList(schema))) return 'list';
  return isComparable(checked.schema) ? (SCOPES.get(checked.schema.type) ?? 'value') : undefined;
}
