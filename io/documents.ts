import { at, isObject, listAt, stringAt, type Json } from '../core/json/json.ts';
import { decodeText } from '../core/yaml/text.ts';
import { parseYaml, type YamlDocument } from '../core/yaml/yaml.ts';
import type { InputFile } from './files.ts';

export function parseDocuments({ file, bytes }: InputFile): YamlDocument[] {
  const text = decodeText(bytes, file);
  // kubectl reads JSON objects in a row, as jq prints them. YAML wants a marker between them.
  return parseYaml(text.startsWith('{') ? text.replace(/(\}\n+)\{/g, '$1--- {') : text, file);
}

/** What an array or a List holds, and undefined for anything else. */
export function itemsOf(value: Json): Json[] | undefined {
  if (Array.isArray(value)) return value;
  const kind = stringAt(value, 'kind');
  // A custom kind may end in "List" too, but then the object has a name.
  const isList = kind === 'List' || (kind?.endsWith('List') && !stringAt(value, 'metadata', 'name'));
  if (!isList || at(value, 'items') === undefined) return undefined;
  // The API server leaves the type out of the items of a typed list.
  const type = kind === 'List' ? {} : { apiVersion: at(value, 'apiVersion'), kind: kind?.replace(/List$/, '') };
  return listAt(value, 'items').map((item) => (isObject(item) ? { ...type, ...item } : item));
}
