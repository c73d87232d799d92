import { InputError, suggest } from '../../core/problems.ts';
import type { Break } from '../../core/generated/report.ts';
import schema from '../../schemas/report.schema.json' with { type: 'json' };

type Located = Pick<Break, 'change' | 'crd' | 'version' | 'path'>;

/** An entry of `report.allow`. */
export type Allowance = { readonly text: string; readonly accepts: (found: Located) => boolean };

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
  const crdPattern = new RegExp(`^${glob(crd, '.*')}$`);
  const versionPattern = new RegExp(`^${glob(version ?? '*', '.*')}$`);
  const pathPattern = new RegExp(path === undefined ? '' : `^${glob(path, '[^.]*')}($|[.[])`);
  return {
    text,
    accepts: (found) =>
      (change ?? found.change) === found.change &&
      crdPattern.test(found.crd) &&
      versionPattern.test(found.version ?? '') &&
      pathPattern.test(found.path),
  };
}

function glob(text: string, star: string): string {
  return text.replace(/[$()+.?[\\\]^{|}]/g, '\\$&').replace(/\*+/g, star);
}
