import { isObject, type Json, type Path } from '../../core/json/json.ts';
import { anything, fields, text } from '../../core/json/view.ts';
import { isKubeObject } from '../../core/kube/object.ts';
import { InputError, type Problem } from '../../core/problems.ts';
import type { YamlDocument } from '../../core/yaml/yaml.ts';
import { mapEvery } from '../../core/every.ts';
import type { Manifest } from '../model/manifest.ts';
import { itemsOf, parseDocuments } from '../../io/documents.ts';
import type { InputFile } from '../../io/files.ts';

const headView = fields({
  apiVersion: anything,
  kind: anything,
  metadata: fields({ name: anything, generateName: text }),
});
const MOVE_IT = 'If this is not a manifest, move it out of the source.';

type Reader = {
  readonly warn: (problem: Problem) => void;
  /** Sees each object before it is checked. */
  readonly prepare?: (value: Json) => Json;
};

/** The objects in these files, with lists unpacked. Throws an InputError with every problem. */
export function parseManifests(files: readonly InputFile[], { warn, prepare = (value) => value }: Reader): Manifest[] {
  const manifestsAt = (value: Json, path: Path, document: YamlDocument, file: string): Manifest[] => {
    const items = itemsOf(value);
    if (items) {
      const itemsPath = Array.isArray(value) ? path : [...path, 'items'];
      return mapEvery(items, (item, index) => manifestsAt(item, [...itemsPath, index], document, file)).flat();
    }
    const object = prepare(value);
    const origin = { file, line: path.length === 0 ? document.line : document.lineOf(path) };
    if (isKubeObject(object)) return [{ object, origin }];
    throw new InputError({ ...origin, ...whyNotAnObject(object) });
  };
  return mapEvery(files, (input) =>
    mapEvery(parseDocuments(input, warn), (document) => manifestsAt(document.value, [], document, input.file)).flat(),
  ).flat();
}

function whyNotAnObject(value: Json): Problem {
  if (!isObject(value)) return { message: 'this is not a Kubernetes object', remedy: MOVE_IT };
  const { apiVersion, kind, metadata } = headView(value);
  const required = Object.entries({ apiVersion, kind, 'metadata.name': metadata.name });
  const faulty = required.filter(([, given]) => !text(given));
  const [mistyped] = faulty.find(([, given]) => ['number', 'bigint', 'boolean'].includes(typeof given)) ?? [];
  if (mistyped) return { message: `${mistyped} is not text`, remedy: 'Put the value in quotes.' };
  const message = `${text(kind) || 'the object'} lacks ${faulty.map(([field]) => field).join(', ')}`;
  if (metadata.generateName) {
    return { message, remedy: 'Replace generateName with a name: only a named object can be applied again.' };
  }
  return { message, remedy: faulty.length === required.length ? MOVE_IT : 'Add what is missing.' };
}
