import { CRD } from '../core/kube/kinds.ts';
import { groupKindOf } from '../core/kube/object.ts';
import type { Problem } from '../core/problems.ts';
import type { Part } from './assemble/members.ts';
import type { Gathered } from './gather.ts';
import { ofKind } from './model/manifest.ts';
import { locatorOf } from './render/places.ts';
import { definedKind } from './transform/scope.ts';

/** Most payloads have no resource of their own kinds, and are spared the loading of CEL and Go's regular expressions. */
export async function checkResources(
  parts: readonly Part[],
  sources: readonly Gathered[],
): Promise<Record<'errors' | 'warnings', Problem[]>> {
  const crds = parts.flatMap(({ manifests }) => ofKind(manifests, CRD));
  const definitions = new Map(crds.map((crd) => [definedKind(crd.object), crd]));
  const resources = parts.flatMap((part) =>
    part.manifests.flatMap((manifest) => {
      const definition = definitions.get(groupKindOf(manifest.object));
      return definition ? { manifest, definition, settings: part.settings } : [];
    }),
  );
  if (resources.length === 0) return { errors: [], warnings: [] };
  const { reviewResources } = await import('./assemble/resources.ts');
  return reviewResources(
    resources,
    parts,
    locatorOf(sources.flatMap(({ input }) => [...input.manifests, ...input.resources])),
  );
}
