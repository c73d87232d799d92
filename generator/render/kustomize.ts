import { InputError, UnreachableError, type Problem } from '../../core/problems.ts';
import { runProgram } from '../../io/exec.ts';
import { secretsIn, withoutCredentials } from '../../io/redact.ts';
import type { InputFile, Location } from '../../io/files.ts';
import { remoteBasesOf, type RemoteBase } from './remote-bases.ts';

const BUILDERS = [
  ['kustomize', 'build'],
  ['kubectl', 'kustomize'],
] as const;
const AT_COMMIT = /[?&](ref|version)=[0-9a-f]{40}(&|$)|^https:\/\/raw\.githubusercontent\.com\/.*\/[0-9a-f]{40}\//;
const WAY_OUT = 'Make it a git or url source of its own, or copy it into the tree';

export type BuiltTree = { readonly file: InputFile; readonly warnings: Problem[] };

/** Builds a tree with the real kustomize, or with the one inside kubectl. */
export async function buildKustomization(tree: Location, offline: boolean): Promise<BuiltTree> {
  const remotes = remoteBasesOf(tree);
  if (offline && remotes.length > 0) {
    throw new UnreachableError(remotes.map(about('which --offline forbids', `${WAY_OUT}, or run without --offline.`)));
  }
  const unpinned = remotes.filter(({ url }) => !AT_COMMIT.test(url));
  return {
    file: { file: `${tree.label} (as built by kustomize)`, bytes: await runKustomize(tree, remotes) },
    warnings: unpinned.map(about('outside the lock', `${WAY_OUT}, or pin it with "?ref=" and a full commit.`)),
  };
}

function about(why: string, remedy: string): (remote: RemoteBase) => Problem {
  return ({ url, ...place }) => ({
    ...place,
    message: `kustomize downloads ${withoutCredentials(url)} on every run, ${why}`,
    remedy,
  });
}

async function runKustomize({ path, label }: Location, remotes: readonly RemoteBase[]): Promise<Uint8Array> {
  for (const [program, verb] of BUILDERS) {
    const result = await runProgram(program, [verb, path]);
    if (result.outcome === 'done') return result.stdout;
    if (result.outcome === 'missing') continue;
    const secrets = remotes.flatMap(({ url }) => secretsIn(url));
    const reason = secrets.reduce((text, secret) => text.replaceAll(secret, '***'), result.reason);
    const remedy = `Fix the tree until "${program} ${verb}" succeeds on it.`;
    throw new InputError({ file: label, message: `${program} failed: ${reason}`, remedy });
  }
  const message = 'this is a kustomize tree, and neither kustomize nor kubectl is on PATH';
  throw new InputError({ file: label, message, remedy: 'Install one of them.' });
}
