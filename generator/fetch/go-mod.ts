/** What a go.mod builds with, after `replace`. A replacement by a folder has no version. */
export type GoRequirement = { readonly module: string; readonly version?: string };

const PSEUDO_VERSION = /[-.]\d{14}-([0-9a-f]{12})$/;

/** The arguments of each use of a directive, whether it stands alone or in a block. */
function directives(text: string, verb: string): string[][] {
  const found: string[][] = [];
  let block: string | undefined;
  for (const line of text.split('\n')) {
    const words = (line.replace(/\/\/.*/, '').match(/"[^"]*"|`[^`]*`|[()]|[^\s()]+/g) ?? []).map((word) =>
      word.replace(/^["`]|["`]$/g, ''),
    );
    const [first, ...rest] = words;
    if (first === ')') block = undefined;
    else if (rest[0] === '(') block = rest[1] === ')' ? undefined : first;
    else if (block === verb && first !== undefined) found.push(words);
    else if (block === undefined && first === verb) found.push(rest);
  }
  return found;
}

export function requiredModules(goMod: string): string[] {
  return directives(goMod, 'require').flatMap(([module]) => module ?? []);
}

export function findRequirement(goMod: string, module: string): GoRequirement | undefined {
  const version = directives(goMod, 'require').find(([name]) => name === module)?.[1];
  if (version === undefined) return undefined;
  const replacements = directives(goMod, 'replace').filter(([name]) => name === module);
  // As in Go, a replacement of this very version wins over one of all versions.
  const replacement =
    replacements.find(([, from]) => from === version) ?? replacements.find(([, arrow]) => arrow === '=>');
  const [name = module, replaced] = replacement?.slice(replacement.indexOf('=>') + 1) ?? [module, version];
  return { module: name, version: replaced?.replace(/\+incompatible$/, '') };
}

/** The first 12 digits of the commit, if the version is a pseudo-version. */
export function shortCommitOf(version: string): string | undefined {
  return PSEUDO_VERSION.exec(version)?.[1];
}

const withoutMajor = (module: string): string => module.replace(/\/v\d+$/, '');

/** The git tags that a release may have, the likeliest first: a module in a folder has that folder as a prefix. */
export function tagsOfRelease(module: string, version: string): string[] {
  const folders = withoutMajor(module).split('/').slice(1);
  return [...folders.map((_folder, from) => `${folders.slice(from).join('/')}/${version}`), version];
}

/** Where `replace` names a fork on the same host as the repository in `url`, the URL of that fork. */
export function forkUrl(url: string, module: string, replacement: string): string {
  const [host, ...path] = withoutMajor(module).split('/');
  const [forkHost, ...forkPath] = withoutMajor(replacement).split('/');
  const suffix = /(\.git)?\/?$/.exec(url)?.[0] ?? '';
  const bare = url.slice(0, url.length - suffix.length);
  for (let folders = 0; host === forkHost && folders < Math.min(path.length, forkPath.length); folders += 1) {
    const repository = path.slice(0, path.length - folders).join('/');
    const fork = forkPath.slice(0, forkPath.length - folders).join('/');
    const isSame = bare.endsWith(`/${repository}`) || bare.endsWith(`:${repository}`);
    if (isSame) return `${bare.slice(0, -repository.length)}${fork}${suffix}`;
  }
  return url;
}
