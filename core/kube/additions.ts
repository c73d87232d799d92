/** An atomic list or map has one manager, so a program that adds to one of ours takes all of it. */
import { at, entriesOf, equal, isObject, type Json } from '../json/json.ts';
import { list, mapping } from '../json/view.ts';
import { unique } from '../lists.ts';

/** An RBAC rule without names is for every object, so to add one takes away. */
const isNarrowed = (rule: Json | undefined, asked: Json): boolean =>
  list(at(rule, 'resourceNames')).length > 0 && list(at(asked, 'resourceNames')).length === 0;

/** Whether all that was asked for is still in the value. An empty text only holds a place. */
export function contains(value: Json | undefined, asked: Json | undefined): boolean {
  if (asked === undefined || asked === null || asked === '') return true;
  if (Array.isArray(asked)) return asked.every((item) => list(value).some((other) => isSameItem(other, item)));
  if (!isObject(asked)) return equal(value, asked);
  if (isNarrowed(value, asked)) return false;
  return isObject(value) && entriesOf(asked).every(([key, member]) => contains(at(value, key), member));
}

/** In a list an empty text means something, such as the core API group. */
const isSameItem = (value: Json, asked: Json): boolean => (asked === '' ? value === '' : contains(value, asked));

/** Each of `asked` takes out only one item, since a list such as `args` may have the same value twice. */
function less(items: readonly Json[], asked: readonly Json[], isSame = isSameItem): readonly Json[] {
  return asked.reduce<readonly Json[]>((rest, one) => {
    const exact = rest.findIndex((item) => equal(item, one));
    const place = exact >= 0 ? exact : rest.findIndex((item) => isSame(item, one));
    return rest.filter((_item, other) => other !== place);
  }, items);
}

/** What is asked for `now`, with what others have added to the `live` value since it was asked for `before`. */
export function withAdditions(
  now: Json | undefined,
  before: Json | undefined,
  live: Json | undefined,
): Json | undefined {
  if (equal(now, before)) return live;
  if (Array.isArray(live)) {
    const added = less(live, list(before));
    const merged = [...list(now), ...less(added, less(list(now), list(before), equal))];
    return merged.length > 0 ? merged : now;
  }
  if (!isObject(live)) return now;
  const keys = unique([...Object.keys(mapping(now) ?? {}), ...Object.keys(live)]);
  const members = keys.map((key) => [key, withAdditions(at(now, key), at(before, key), at(live, key))] as const);
  const merged = members.filter(([, value]) => value !== undefined);
  return merged.length > 0 ? Object.fromEntries(merged) : now;
}
