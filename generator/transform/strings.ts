import { entriesOf, isObject, type Json, type JsonObject } from '../../core/json/json.ts';

/** Gets a string, the key that it stands under, and the key above that. */
type Change = (text: string, key: string, parentKey: string) => string;

/** Rewrites every string value, at any depth. Keys stay as they are. */
export function mapStrings<T extends JsonObject>(object: T, change: Change, parentKey = ''): T {
  const visit = (value: Json, key: string): Json => {
    if (typeof value === 'string') return change(value, key, parentKey);
    if (Array.isArray(value)) return value.map((item) => visit(item, key));
    return isObject(value) ? mapStrings(value, change, key) : value;
  };
  return { ...object, ...Object.fromEntries(entriesOf(object).map(([key, value]) => [key, visit(value, key)])) };
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}
