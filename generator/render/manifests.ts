import { at, isObject, stringAt, type Json, type Path } from '../../core/json/json.ts';
import { isKubeObject } from '../../core/kube/object.ts';
import { InputError, type Problem } from '../../core/problems.ts';
import type { YamlDocument } from '../../core/yaml/yaml.ts';
import { mapEvery } from '../../core/every.ts';
import type { Manifest } from '../model/manifest.ts';
import { itemsOf, parseDocuments } from '../../io/documents.ts';
import type { InputFile } from '../../io/files.ts';

const REQUIRED = [['apiVersion'], ['kind'], ['metadata', 'name']];
const MOVE_IT = 'If this is not a manifest, move it out of the source.';

/** The objects in these files, with lists unpacked. Throws an InputError with every problem. */
export function parseManifests(files: readonly InputFile[]): Manifest[] {
  return mapEvery(files, (input) =>
    mapEvery(parseDocuments(input), (document) => manifestsAt(document.value, [], document, input.file)).flat(),
  ).flat();
}

function manifestsAt(value: Json, path: Path, document: YamlDocument, file: string): Manifest[] {
  const items = itemsOf(value);
  if (items) {
    const itemsPath = Array.isArray(value) ? path : [...path, 'items'];
    return mapEvery(items, (item, index) => manifestsAt(item, [...itemsPath, index], document, file)).flat();
  }
  const origin = { file, line: path.length === 0 ? document.line : document.lineOf(path) };
  if (isKubeObject(value)) return [{ object: value, origin }];
  throw new InputError({ ...origin, ...whyNotAnObject(value) });
}

function whyNotAnObject(value: Json): Problem {
  if (!isObject(value)) return { message: 'this is not a Kubernetes object', remedy: MOVE_IT };
  const faulty = REQUIRED.filter((path) => !stringAt(value, ...path));
  const mistyped = faulty.find((path) => ['number', 'bigint', 'boolean'].includes(typeof at(value, ...path)));
  if (mistyped) return { message: `${mistyped.join('.')} is not text`, remedy: 'Put the value in quotes.' };
  const message = `${stringAt(value, 'kind') || 'the object'} lacks ${faulty.map((path) => path.join('.')).join(', ')}`;
  if (stringAt(value, 'metadata', 'generateName')) {
    return { message, remedy: 'Replace generateName with a name: only a named object can be applied again.' };
  }
  return { message, remedy: faulty.length === REQUIRED.length ? MOVE_IT : 'Add what is missing.' };
}
