/** A config is made of layers: the files that it extends, its own, and each `--set`. */
import { at, entriesOf, isObject, type Json, type JsonObject, type Path } from '../core/json/json.ts';
import { list, mapping, mappings, text } from '../core/json/view.ts';
import { unique } from '../core/lists.ts';
import type { Place } from '../core/problems.ts';
import { namedKindOf } from './source.ts';

/** A value that knows where each of its parts was written. */
export type Layer = { readonly value: Json | undefined; readonly placeOf: (path: Path) => Place };

const ENV = /^(defaults\.|operators\.0\.)?env$/;

function partOf({ value, placeOf }: Layer, key: string | number): Layer {
  return { value: at(value, key), placeOf: (path) => placeOf([key, ...path]) };
}

const itemsOf = (layer: Layer): Layer[] => list(layer.value).map((_item, index) => partOf(layer, index));

function listFrom(items: readonly Layer[], whole: Layer): Layer {
  return {
    value: items.map(({ value }) => value ?? null),
    placeOf: ([index, ...rest]) => items[Number(index)]?.placeOf(rest) ?? whole.placeOf([]),
  };
}

function mergedMappings(base: Layer, over: Layer, path: Path): Layer {
  const keys = unique([base, over].flatMap(({ value }) => entriesOf(mapping(value)).map(([key]) => key)));
  const members = new Map(keys.map((key) => [key, merged(partOf(base, key), partOf(over, key), [...path, key])]));
  return {
    value: Object.fromEntries([...members].flatMap(([key, { value }]) => (value === undefined ? [] : [[key, value]]))),
    placeOf: ([key, ...rest]) => (key !== undefined && members.get(String(key))?.placeOf(rest)) || base.placeOf([]),
  };
}

function mergedOperators(base: Layer, over: Layer): Layer {
  const nameOf = ({ value }: Layer): string | undefined => text(at(value, 'name'));
  const changes = itemsOf(over);
  const pairs = itemsOf(base).map((own) => ({ own, change: changes.find((it) => nameOf(it) === nameOf(own)) }));
  const staying = pairs.filter(({ change }) => at(change?.value, 'source') !== null);
  const added = changes.filter((it) => !pairs.some(({ change }) => change === it));
  const changed = staying.map(({ own, change }) => (change ? mergedMappings(own, change, ['operators', 0]) : own));
  return listFrom([...changed, ...added], over);
}

/** The keys of one kind of source mean something else beside those of another. */
function isOtherSource(base: JsonObject, over: JsonObject): boolean {
  return (namedKindOf(over) ?? namedKindOf(base)) !== namedKindOf(base);
}

function mergedLists(base: Layer, over: Layer, setting: string): Layer {
  if (setting === 'operators') return mergedOperators(base, over);
  const isJoined = /^(defaults\.|operators\.0\.)?patches$/.test(setting);
  return isJoined ? listFrom([...itemsOf(base), ...itemsOf(over)], over) : over;
}

/** Variables merge by name, also where they are listed as in a container. */
function variablesByName(layer: Layer): Layer {
  if (!Array.isArray(layer.value) || !layer.value.every((item) => text(at(item, 'name')))) return layer;
  const variables = mappings(layer.value).map(({ name, ...rest }) => {
    const isPlain = Object.keys(rest).every((key) => key === 'value');
    return [name, isPlain ? (rest['value'] ?? '') : rest];
  });
  return { value: Object.fromEntries(variables) as JsonObject, placeOf: () => layer.placeOf([]) };
}

function mergedMembers(base: Layer, over: Layer, path: Path): Layer {
  const setting = path.join('.');
  if (Array.isArray(base.value) && Array.isArray(over.value)) return mergedLists(base, over, setting);
  if (!isObject(base.value) || !isObject(over.value)) return over;
  const isVariable = ENV.test(path.slice(0, -1).join('.'));
  const isReplaced = isVariable || (setting === 'operators.0.source' && isOtherSource(base.value, over.value));
  return isReplaced ? over : mergedMappings(base, over, path);
}

/** Mappings merge, and `null` removes a key. A list replaces, but operators merge by name and patches add up. */
export function merged(base: Layer, over: Layer, path: Path = []): Layer {
  if (over.value === undefined) return base;
  // To Helm, null takes a default of the chart away.
  if (over.value === null) return path.includes('values') ? over : { ...over, value: undefined };
  if (!ENV.test(path.join('.'))) return mergedMembers(base, over, path);
  return mergedMembers(variablesByName(base), variablesByName(over), path);
}
