import { isObject, type Json } from '../core/json/json.ts';
import { anything, fields, list, text, withDefault } from '../core/json/view.ts';
import { decodeText } from '../core/yaml/text.ts';
import { parseYaml, type YamlDocument } from '../core/yaml/yaml.ts';
import type { InputFile } from './files.ts';

const listView = fields({
  apiVersion: anything,
  kind: withDefault(text, ''),
  metadata: fields({ name: text }),
  items: anything,
});

export function parseDocuments({ file, bytes }: InputFile): YamlDocument[] {
  const content = decodeText(bytes, file);
  // kubectl reads JSON objects in a row, as jq prints them. YAML wants a marker between them.
  return parseYaml(content.startsWith('{') ? content.replace(/(\}\n+)\{/g, '$1--- {') : content, file);
}

/** What an array or a List holds, and undefined for anything else. */
export function itemsOf(value: Json): Json[] | undefined {
  if (Array.isArray(value)) return value;
  const { apiVersion, kind, metadata, items } = listView(value);
  // A custom kind may end in "List" too, but then the object has a name.
  const isList = kind === 'List' || (kind.endsWith('List') && !metadata.name);
  if (!isList || items === undefined) return undefined;
  // The API server leaves the type out of the items of a typed list.
  const type = kind === 'List' ? {} : { apiVersion, kind: kind.replace(/List$/, '') };
  return list(items).map((item) => (isObject(item) ? { ...type, ...item } : item));
}
