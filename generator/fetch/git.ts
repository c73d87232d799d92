import { addTar } from '../../io/archive.ts';
import { FetchFailure, notCached } from '../../io/failure.ts';
import { RESOLVE_AGAIN, type GoVersion, type Job, type Resolved } from './fetcher.ts';
import { FileTree } from '../../io/file-tree.ts';
import { GitRemote } from '../../io/git.ts';
import { forkUrl, shortCommitOf, tagsOfRelease } from './go-mod.ts';
import { withoutCredentials } from '../../io/redact.ts';

const CHECK_COMMIT = 'Check the commit, and that it was pushed to this repository.';

export async function fetchGit({ source, pin: locked, go, cache, context }: Job): Promise<Resolved> {
  const url = go ? forkUrl(source.git ?? '', source.goModule ?? '', go.module) : (source.git ?? '');
  const { ref = 'HEAD' } = source;
  const wanted = (
    source.commit ?? (/^[0-9a-f]{40}$/i.test(ref) ? ref : go && shortCommitOf(go.version))
  )?.toLowerCase();

  const keep = async (remote: GitRemote, commit: string): Promise<Buffer> => {
    const archive = await remote.archive(commit);
    cache.remember(`commit ${commit}`, cache.store(archive));
    return archive;
  };
  const resolve = async (remote: GitRemote): Promise<string> => {
    const tag = go && wanted === undefined ? await tagOf(go, remote) : undefined;
    const commit = await (wanted
      ? remote.fetchCommit(wanted, CHECK_COMMIT)
      : remote.fetchRef(tag ? `refs/tags/${tag}` : ref));
    await keep(remote, commit);
    return tag ? `${commit} ${tag}` : commit;
  };

  const known = locked.commit ?? (wanted?.length === 40 ? wanted : undefined);
  const name = `git ${withoutCredentials(url)} ${wanted ?? go?.version ?? ref}`;
  const [commit = '', resolved] =
    known === undefined
      ? (await cache.resolve(name, () => GitRemote.use(url, context.root, resolve))).split(' ')
      : [known, locked.resolved];

  const download = (): Promise<Buffer> => {
    if (context.offline) throw notCached(`commit ${commit}`);
    const ifAbsent = wanted ? CHECK_COMMIT : RESOLVE_AGAIN;
    return GitRemote.use(url, context.root, async (remote) => keep(remote, await remote.fetchCommit(commit, ifAbsent)));
  };
  const content = async (): Promise<FileTree> => {
    const digest = cache.recall(`commit ${commit}`);
    const tree = new FileTree();
    await addTar(tree, (digest === undefined ? undefined : cache.read(digest)) ?? (await download()));
    return tree;
  };
  return { pin: { resolved, commit }, key: `git ${commit}`, content };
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
