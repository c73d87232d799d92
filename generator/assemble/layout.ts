import { BINDINGS, CRD, ROLES, SERVICE_ACCOUNT } from '../../core/kube/kinds.ts';
import { isKind } from '../../core/kube/object.ts';
import type { Member } from './members.ts';

const MAX_STEM = 120;

/** Safe on every file system, case-insensitive ones too, whatever the object is called. */
function stemOf(text: string): string {
  return text
    .toLowerCase()
    .replace(/[^a-z0-9.-]/g, '_')
    .slice(0, MAX_STEM);
}

/** CRDs are not filed by operator, so that one which moves between operators keeps its history. */
function preferredPath({ object, operator }: Member, home: string | undefined, preinstalled: boolean): string {
  const { name, namespace } = object.metadata;
  if (isKind(object, CRD)) return `crds/${stemOf(name)}`;
  const isRbac = isKind(object, SERVICE_ACCOUNT, ...ROLES, ...BINDINGS);
  const folder = preinstalled ? 'install/rbac' : isRbac ? 'rbac' : 'operators';
  const stem = stemOf(`${object.kind}-${name}${namespace === undefined || namespace === home ? '' : `.${namespace}`}`);
  return [folder, operator, stem].filter(Boolean).join('/');
}

/** Gives each object a file of its own. `home` is its operator's namespace, which file names leave out. */
export function fileNamer(): (member: Member, home: string | undefined, preinstalled: boolean) => string {
  const uses = new Map<string, number>();
  return (member, home, preinstalled) => {
    const path = preferredPath(member, home, preinstalled);
    const count = (uses.get(path) ?? 0) + 1;
    uses.set(path, count);
    return count === 1 ? `${path}.yaml` : `${path}+${count}.yaml`;
  };
}
