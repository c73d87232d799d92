import { unescaped } from '../../core/crd/paths.ts';
import { InputError, suggest } from '../../core/problems.ts';
import type { Break } from '../../core/generated/report.ts';
import schema from '../../schemas/report.schema.json' with { type: 'json' };

type Located = Pick<Break, 'change' | 'crd' | 'version' | 'path'>;

/** An entry of `report.allow`. `paths` gives all that the break's version describes, before and after. */
export type Allowance = {
  readonly text: string;
  readonly accepts: (found: Located, paths?: () => readonly string[]) => boolean;
};

export function idOf({ change, crd, version, path }: Located): string {
  return `${change}:${[crd, version, path].filter(Boolean).join('/')}`;
}

const CHANGES = schema.definitions.SchemaChange.enum;
const FORM = /^(?:([a-z-]+):)?([a-z0-9*][a-z0-9.*-]*)(?:\/([a-z0-9*-]+)(?:\/(.+))?)?$/s;

/** Reads `[change:]crd[/version[/path]]`. What it leaves out matches anything, and a path covers all below it. */
export function parseAllowance(text: string, file?: string): Allowance {
  const [, change, crd, version, path] = FORM.exec(text) ?? [];
  if (crd === undefined) {
    const remedy = 'Write [change:]crd[/version[/path]], as in field-removed:widgets.example.com/v1/spec.size.';
    throw new InputError({ file, message: `"${text}" does not name a break to allow`, remedy });
  }
  if (change !== undefined && !CHANGES.includes(change)) {
    throw new InputError({
      file,
      message: `unknown change "${change}" in "${text}"`,
      remedy: suggest(change, CHANGES),
    });
  }
  const [crdPattern, versionPattern] = [glob(crd), glob(version ?? '*')];
  const covers = path === undefined ? () => true : pathMatcher(path);
  return {
    text,
    accepts: (found, paths = () => []) =>
      (change ?? found.change) === found.change &&
      crdPattern.test(found.crd) &&
      versionPattern.test(found.version ?? '') &&
      covers(found.path, paths),
  };
}

const literal = (text: string): string => text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
const glob = (text: string): RegExp => new RegExp(`^${text.split(/\*+/).map(literal).join('.*')}$`);

/** An entry may leave out the backslashes in a name, as long as nothing else in the schema answers to it. */
function pathMatcher(entry: string): (path: string, paths: () => readonly string[]) => boolean {
  const compile = (escape: string): RegExp => {
    const source = entry.replace(/\\[\\.[\]*]|\*+|./gs, (token) => {
      if (token.startsWith('*')) return String.raw`(?:\\.|[^.\\])*`;
      if (token === '\\') return literal('\\\\');
      return `${/^[.[\]]$/.test(token) ? escape : ''}${literal(token)}`;
    });
    return new RegExp(`^${source}($|[.[])`, 's');
  };
  const [exact, loose] = [compile(''), compile(String.raw`\\?`)];
  const isRival = (other: string, path: string): boolean =>
    exact.test(other) || (other !== path && unescaped(other) === unescaped(path));
  return (path, paths) => exact.test(path) || (loose.test(path) && !paths().some((other) => isRival(other, path)));
}
