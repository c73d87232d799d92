import { versionsOf } from '../../core/crd/schema.ts';
import { InputError, type Problem } from '../../core/problems.ts';
import { placeOf, type Files } from './files.ts';
import { isCrd, type Entry, type Snapshot } from './snapshot.ts';

const NEEDS = [
  { flag: 'served', remedy: 'Give a version "served: true", or leave the CRD out: no client can use it.' },
  { flag: 'storage', remedy: 'Give one version "storage: true". The API server refuses the CRD without.' },
] as const;

/** The generator writes a version's own fields at this indent and nothing else, which spares parsing a payload's CRDs. */
function showsFlag(bytes: Uint8Array | undefined, flag: string): boolean {
  return (
    bytes !== undefined &&
    Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).lastIndexOf(`\n    ${flag}: true\n`) >= 0
  );
}

/** Such a CRD has no schema that a resource would meet, so a comparison would find nothing and pass it. */
export function refuseUnusableCrds({ index, entries, files }: Snapshot, source: Files): void {
  const problemsOf = ({ name, file, object }: Entry): Problem[] =>
    NEEDS.filter(({ flag }) => !(index && showsFlag(files.get(file), flag)))
      .filter(({ flag }) => !versionsOf(object()).some((version) => version[flag]))
      .map(({ flag, remedy }) => ({
        file: placeOf(source, file),
        message: `the CRD ${name} has no ${flag} version`,
        remedy,
      }));
  const problems = entries.filter(isCrd).flatMap(problemsOf);
  if (problems.length > 0) throw new InputError(problems);
}
