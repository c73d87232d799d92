import { isObject, type Json } from '../core/json/json.ts';
import { anything, fields, list, text, withDefault } from '../core/json/view.ts';
import type { Problem } from '../core/problems.ts';
import { decodeText } from '../core/yaml/text.ts';
import { parseYaml, type YamlDocument } from '../core/yaml/yaml.ts';
import type { InputFile } from './files.ts';

const listView = fields({
  apiVersion: anything,
  kind: withDefault(text, ''),
  metadata: fields({ name: text }),
  items: anything,
});

/** Someone else's file, so what kubectl passes over is at most a warning. */
export function parseDocuments({ file, bytes }: InputFile, warn: (problem: Problem) => void): YamlDocument[] {
  return parseYaml(decodeText(bytes, file), file, warn);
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
