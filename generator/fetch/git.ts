import { addTar } from '../../io/archive.ts';
import { FetchFailure, notCached } from '../../io/failure.ts';
import { RESOLVE_AGAIN, type GoVersion, type Job, type Resolved } from './fetcher.ts';
import { FileTree } from '../../io/file-tree.ts';
import { GitRemote } from '../../io/git.ts';
import { forkUrl, shortCommitOf, tagsOfRelease } from './go-mod.ts';
import { withoutCredentials } from '../../io/redact.ts';

const CHECK_COMMIT = 'Check the commit, and that it was pushed to this repository.';

export async function fetchGit(job: Job): Promise<Resolved> {
  const {
    source: { git = '', goModule = '' },
    go,
    cache,
    context,
  } = job;
  const url = go ? forkUrl(git, goModule, go.module) : git;
  const { commit, resolved } = await settle(url, job);

  const download = (): Promise<Buffer> => {
    if (context.offline) throw notCached(`commit ${commit}`);
    const ifAbsent = wantedCommit(job) ? CHECK_COMMIT : RESOLVE_AGAIN;
    return GitRemote.use(url, context.root, async (remote) =>
      keep(remote, await remote.fetchCommit(commit, ifAbsent), job),
    );
  };
  const content = async (): Promise<FileTree> => {
    const digest = cache.recall(`commit ${commit}`);
    const tree = new FileTree();
    await addTar(tree, (digest === undefined ? undefined : cache.read(digest)) ?? (await download()));
    return tree;
  };
  return { pin: { resolved, commit }, key: `git ${commit}`, content };
}

/** The commit that the config or go.mod names, which may be abbreviated. */
function wantedCommit({ source: { commit, ref = '' }, go }: Job): string | undefined {
  return (commit ?? (/^[0-9a-f]{40}$/i.test(ref) ? ref : go && shortCommitOf(go.version)))?.toLowerCase();
}

/** The full commit, and the tag that led to it. The remote is asked only if neither the pin nor the config has it. */
async function settle(url: string, job: Job): Promise<{ commit: string; resolved?: string }> {
  const {
    source: { ref = 'HEAD' },
    pin,
    go,
    cache,
    context,
  } = job;
  const wanted = wantedCommit(job);
  const known = pin.commit ?? (wanted?.length === 40 ? wanted : undefined);
  if (known !== undefined) return { commit: known, resolved: pin.resolved };

  const ask = async (remote: GitRemote): Promise<string> => {
    const tag = go && wanted === undefined ? await tagOf(go, remote) : undefined;
    const commit = await (wanted
      ? remote.fetchCommit(wanted, CHECK_COMMIT)
      : remote.fetchRef(tag ? `refs/tags/${tag}` : ref));
    await keep(remote, commit, job);
    return tag ? `${commit} ${tag}` : commit;
  };
  const name = `git ${withoutCredentials(url)} ${wanted ?? go?.version ?? ref}`;
  const [commit = '', resolved] = (await cache.resolve(name, () => GitRemote.use(url, context.root, ask))).split(' ');
  return { commit, resolved };
}

async function keep(remote: GitRemote, commit: string, { cache }: Job): Promise<Buffer> {
  const archive = await remote.archive(commit);
  cache.remember(`commit ${commit}`, cache.store(archive));
  return archive;
}

async function tagOf({ module, version }: GoVersion, remote: GitRemote): Promise<string> {
  const tags = await remote.tags();
  const tag = tagsOfRelease(module, version).find((candidate) => tags.includes(candidate));
  if (tag !== undefined) return tag;
  throw new FetchFailure(
    `it has no tag for ${module} ${version}`,
    'Check that git names the repository of this module.',
  );
}
