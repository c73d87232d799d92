import { at, equal, isObject, type Json, type Path } from '../../core/json/json.ts';
import { groupBy } from '../../core/lists.ts';
import { memoized } from '../../core/memoized.ts';
import type { YamlDocument } from '../../core/yaml/yaml.ts';
import { parseDocuments } from '../../io/documents.ts';
import type { Locate } from '../model/manifest.ts';
import type { InputFile } from '../../io/files.ts';

const documentsOf = memoized((input: InputFile) => parseDocuments(input, () => {}));

function placesBelow(value: Json | undefined, above: Path): Path[] {
  const entries = Array.isArray(value) ? [...value.entries()] : Object.entries(isObject(value) ? value : {});
  return entries.flatMap(([key, item]) => [[...above, key], ...placesBelow(item, [...above, key])]);
}

const placesByLastStep = memoized(({ value }: YamlDocument) => groupBy(placesBelow(value, []), (path) => path.at(-1)));

function commonEnding(a: Path, b: Path): number {
  let length = 0;
  while (length < a.length && a.at(-1 - length) === b.at(-1 - length)) length += 1;
  return length;
}

/** Two objects in one document often have the same mistake. */
function liesInNamed(name: string, document: Json, place: Path): boolean {
  const holders = place.map((_step, length) => at(document, ...place.slice(0, length)));
  return holders.some((holder) => (at(holder, 'name') ?? at(holder, 'metadata', 'name')) === name);
}

/**
 * Finds where a field was written. On its way it may have left a List or a ClusterServiceVersion, or changed places in
 * a list, so the place is the one with its value whose path ends most like its own.
 */
export function locatorOf(files: readonly InputFile[]): Locate {
  return ({ object, origin: { file, line = 1 } }, path) => {
    const input = files.find((one) => one.file === file);
    const document = input && documentsOf(input).findLast((one) => one.line <= line);
    if (!document) return undefined;
    const [best] = (placesByLastStep(document).get(path.at(-1)) ?? [])
      .map((place) => ({
        line: document.lineOf(place),
        isEqual: equal(at(document.value, ...place), at(object, ...path)),
        ending: commonEnding(path, place),
        isOwn: liesInNamed(object.metadata.name, document.value, place),
      }))
      .filter((one) => one.line >= line && (one.isEqual || one.ending === path.length))
      .toSorted(
        (a, b) => Number(b.isEqual) - Number(a.isEqual) || Number(b.isOwn) - Number(a.isOwn) || b.ending - a.ending,
      );
    return best && { file, line: best.line };
  };
}
