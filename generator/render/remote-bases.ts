import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { fields, list, mapping, text } from '../../core/json/view.ts';
import { InputError, type Place } from '../../core/problems.ts';
import { decodeText } from '../../core/yaml/text.ts';
import { parseYaml, type YamlDocument } from '../../core/yaml/yaml.ts';
import { inside, readInput, statOf, type Location } from '../../io/files.ts';

export const KUSTOMIZATIONS = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

/** The keys of a kustomization whose items are files, folders or URLs, or have one as their `path`. */
const LISTS = [
  'resources',
  'bases',
  'components',
  'crds',
  'configurations',
  'generators',
  'transformers',
  'validators',
  'patchesStrategicMerge',
  'patches',
  'patchesJson6902',
  'replacements',
];
const itemView = fields({ path: text });
const REMOTE = /^(git::)?((https?|ssh):\/\/|[\w.-]+@[\w.-]+[:/]|github\.com[:/])\S+$/i;

export type RemoteBase = Place & { readonly url: string };

/** What kustomize would download for the tree at `folder`, following the local trees that it builds on. */
export function remoteBasesOf(folder: Location, visited = new Set<string>()): RemoteBase[] {
  const file = KUSTOMIZATIONS.map((name) => inside(folder, name)).find(({ path }) => statOf(path));
  if (!file || visited.has(realpathSync(file.path))) return [];
  visited.add(realpathSync(file.path));
  const document = readKustomization(file);
  if (!document) return [];
  return LISTS.flatMap((key) =>
    list(mapping(document.value)?.[key]).flatMap((item, index): RemoteBase[] => {
      const entry = text(item) ?? itemView(item).path;
      if (entry === undefined) return [];
      const path = resolve(folder.path, entry);
      if (statOf(path)) return remoteBasesOf({ path, label: `${folder.label}/${entry.replace(/\/$/, '')}` }, visited);
      return REMOTE.test(entry) ? [{ file: file.label, line: document.lineOf([key, index]), url: entry }] : [];
    }),
  );
}

/** Whether a kustomization is valid is for kustomize to say. */
function readKustomization({ path, label }: Location): YamlDocument | undefined {
  try {
    return parseYaml(decodeText(readInput(path, label), label), label)[0];
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}
