import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { summarize } from '../../core/lists.ts';
import { InputError, type Problem } from '../../core/problems.ts';
import { readIfAble, statOf, writingTo } from '../../io/files.ts';
import { referenceIn } from '../network.ts';
import { bundleOf, leftOutOfBundle } from './bundle.ts';
import { asDocuments, chartOf } from './chart.ts';
import { readInstaller, type Files } from './installer.ts';
import { semanticVersionOf } from './version.ts';

const NOTICE = '# Written by "bindata package".';
const MARKED = /^(Chart|(crds|files|manifests|metadata)\/.*)\.yaml$/;
const ON_A_NEW_CLUSTER =
  '# On a new cluster, apply it twice: kubectl cannot create the Installation in the run that creates its CRD.';

export type PackageOptions = {
  readonly payload: string;
  readonly format: 'yaml' | 'helm' | 'olm';
  readonly image?: string;
  /** A file for `yaml`, and a folder otherwise. */
  readonly output: string;
};

const hasNotice = (path: string): boolean => readIfAble(path)?.includes(NOTICE) === true;

const withNotice = (file: string, content: string): string => (MARKED.test(file) ? `${NOTICE}\n${content}` : content);

function filesIn(folder: string, below = ''): string[] {
  if (!statOf(join(folder, below))?.isDirectory()) return below === '' ? [] : [below];
  return readdirSync(join(folder, below)).flatMap((name) => filesIn(folder, below === '' ? name : `${below}/${name}`));
}

/** An earlier package is replaced, and what someone has put beside it, such as a README, stays. */
function writeFolder(folder: string, files: Files): void {
  const found = filesIn(folder);
  const earlier = found.filter((file) => MARKED.test(file) && hasNotice(join(folder, file)));
  const taken = earlier.some((file) => files.has(file)) ? [] : found.filter((file) => files.has(file));
  if (taken.length > 0) {
    const message = `the package would overwrite files that bindata did not write: ${summarize(taken)}`;
    throw new InputError({ file: folder, message, remedy: 'Move them away, or choose another folder with --output.' });
  }
  for (const file of earlier) if (!files.has(file)) rmSync(join(folder, file));
  for (const [file, content] of files) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    writeFileSync(join(folder, file), withNotice(file, content));
  }
}

/** Writes the installer in one of three forms, and gives warnings. */
export async function writePackage({ payload, format, image, output }: PackageOptions): Promise<Problem[]> {
  if (image !== undefined) referenceIn(image, '--image');
  const installer = readInstaller(payload, image);
  if (format === 'yaml') {
    await writingTo(output, () => {
      mkdirSync(dirname(output), { recursive: true });
      writeFileSync(output, `${NOTICE}\n${ON_A_NEW_CLUSTER}\n${asDocuments(installer.objects)}`);
    });
    return [];
  }
  const { version, warnings } = semanticVersionOf(installer.index);
  const files = (format === 'helm' ? chartOf : bundleOf)(installer, version);
  await writingTo(output, () => writeFolder(output, files));
  return format === 'olm' ? [...warnings, leftOutOfBundle(installer)] : warnings;
}
