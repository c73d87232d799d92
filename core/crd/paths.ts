/**
 * Paths read `spec.ports[].name` for the items of a list, and `spec.labels.*` for the values of a map. As in kubectl's
 * JSONPath, a backslash marks a character that belongs to a name: `spec.tls\.key` is the field `tls.key` in `spec`.
 */
import type { Path } from '../json/json.ts';

const below = (parent: string, step: string): string => (parent === '' ? step : `${parent}.${step}`);

export const fieldPath = (parent: string, name: string): string => below(parent, name.replace(/[\\.[\]*]/g, '\\$&'));
export const itemsPath = (parent: string): string => `${parent}[]`;
export const valuesPath = (parent: string): string => below(parent, '*');

/** The path of a place in a resource, the same for all items of a list. */
export const pathTo = (place: Path): string =>
  place.reduce<string>((path, step) => (typeof step === 'number' ? itemsPath(path) : fieldPath(path, step)), '');

/** The same with the number of each item, for a person who looks for the place. */
export const placeIn = (place: Path): string =>
  place.reduce<string>((path, step) => (typeof step === 'number' ? `${path}[${step}]` : below(path, step)), '');

export const unescaped = (path: string): string => path.replace(/\\(.)/gs, '$1');

/** The path of the object that holds a field, and the field's name as the schema has it. */
export function splitPath(path: string): { readonly parent: string; readonly name: string } {
  const dot = [...path.matchAll(/\\.|\./gs)].findLast(([text]) => text === '.')?.index ?? -1;
  return { parent: path.slice(0, Math.max(0, dot)), name: unescaped(path.slice(dot + 1)) };
}

/** Whether `path` is `ancestor` or lies below it. */
export const isWithin = (path: string, ancestor: string): boolean =>
  ancestor === '' || path === ancestor || path.startsWith(`${ancestor}.`) || path.startsWith(`${ancestor}[`);
