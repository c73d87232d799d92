import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { INDEX_FILE } from '../../core/payload/payload.ts';
import { InputError } from '../../core/problems.ts';
import { readFiles, type Files } from './files.ts';
import { Repository } from './git.ts';

/** The files that `path` is compared with. `base` is a path, relative to `cwd`, or a git ref. */
export async function readBase(base: string, path: string, cwd: string): Promise<Files> {
  if (base === '') {
    throw new InputError({ message: 'the base is empty', remedy: 'Give a git ref or a path, or leave --base out.' });
  }
  const repository = new Repository(path);
  if (!existsSync(resolve(cwd, base))) return repository.filesAt(base);
  if (await repository.commitOf(base)) {
    const remedy = `Write "./${base}" for the path, or "${base}^0" for the ref.`;
    throw new InputError({ message: `the base "${base}" is both a path and a git ref`, remedy });
  }
  const payloadInCheckout = join(base, basename(path));
  const place = existsSync(resolve(cwd, payloadInCheckout, INDEX_FILE)) ? payloadInCheckout : base;
  return readFiles(resolve(cwd, place), place);
}
