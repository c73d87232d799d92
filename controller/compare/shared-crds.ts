/** Whether another product would lose something with one of our CRDs. */
import { splitCrdName } from '../../core/crd/definition.ts';
import { CRD, NAMESPACE } from '../../core/kube/kinds.ts';
import { describeRef, groupKindOf, isKind, refOf, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { podSpecPath } from '../../core/kube/pods.ts';
import { resourcePermissionsOf, roleView } from '../../core/kube/rbac.ts';
import type { Problem } from '../../core/problems.ts';
import type { Census, Neighbour } from '../model/remains.ts';

/** A rule for every group says nothing of what its holder needs. */
function grantsAccess(role: KubeObject, crd: string): boolean {
  const { plural, group } = splitCrdName(crd);
  return roleView(role)
    .rules.flatMap((rule) => resourcePermissionsOf(rule))
    .some((held) => held.group === group && [plural, '*'].includes(held.resource.replace(/\/.*/, '')));
}

/** The namespaces that a product makes, or runs in. */
const namespacesIn = (refs: readonly ObjectRef[]): (string | undefined)[] =>
  refs.flatMap((ref) => (isKind(ref, NAMESPACE) ? ref.name : podSpecPath(ref) ? [ref.namespace] : []));

function useBy(
  { name, refs, roles }: Neighbour,
  { crd, samples }: Census,
  own: readonly ObjectRef[],
): string | undefined {
  if (refs.some((ref) => isKind(ref, CRD) && ref.name === crd)) return 'its payload has it too';
  const [theirs, ours] = [namespacesIn(refs), namespacesIn(own)];
  const labelled = samples.find(({ installation }) => installation === name);
  const shipped = labelled ?? refs.find((ref) => samples.some((sample) => groupKindOf(sample) === groupKindOf(ref)));
  if (shipped) return `its payload has ${describeRef(shipped)}`;
  const stored = samples.find(({ namespace }) => namespace && theirs.includes(namespace) && !ours.includes(namespace));
  if (stored) return `${describeRef(stored)} is in its namespace`;
  const role = roles.find((each) => grantsAccess(each, crd));
  return role && `${describeRef(refOf(role))} gives it access to the resources`;
}

/** Why `--delete-crds` must not begin. `own` are the objects of the product that is uninstalled. */
export function sharedCrdProblems(
  censuses: readonly Census[],
  neighbours: readonly Neighbour[],
  own: readonly ObjectRef[],
): Problem[] {
  return censuses.flatMap((census) => {
    const subject = describeRef({ ...CRD, name: census.crd });
    const uses = neighbours.flatMap((neighbour): Problem[] => {
      const { name, isInstalled } = neighbour;
      const use = useBy(neighbour, census, own);
      const first = isInstalled ? `run "bindata uninstall ${name}"` : `remove the workloads of ${name}`;
      const message = `${subject} is used by the ${isInstalled ? 'Installation' : 'product'} "${name}": ${use}`;
      return use ? [{ message, remedy: `Nothing was changed. Leave out --delete-crds, or first ${first}.` }] : [];
    });
    if (uses.length > 0 || !census.unreadable || neighbours.length === 0) return uses;
    const message = `${subject} may be used by another Installation, and its resources cannot be listed: ${census.unreadable}`;
    return { message, remedy: 'Nothing was changed. Leave out --delete-crds, and delete the CRD with kubectl.' };
  });
}
