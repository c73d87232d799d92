import type { LoadedConfig } from '../../config/config.ts';
import { mapEvery } from '../../core/every.ts';
import type { RetiredObject } from '../../core/generated/index.ts';
import { isBuiltIn } from '../../core/kube/kinds.ts';
import { describeRef, groupKindOf, identityOf, refOf } from '../../core/kube/object.ts';
import { isReplaceableKind } from '../../core/kube/retention.ts';
import { controllerName } from '../../core/names.ts';
import { InputError } from '../../core/problems.ts';
import { clusterScopeTest } from '../transform/scope.ts';
import type { Member } from './members.ts';

/** The config's `retire`, with each namespace filled in. */
export function retiredObjects(members: readonly Member[], loaded: LoadedConfig): RetiredObject[] | undefined {
  const { config, placeOf } = loaded;
  if (!config.retire?.length) return undefined;
  const isClusterScoped = clusterScopeTest(members);
  return mapEvery(config.retire, ({ apiVersion, kind, name, namespace = loaded.namespace }, index) => {
    // Only the config can tell that a kind has no namespace, if its CRD is not in the payload.
    const hasNone = namespace === '' && !isBuiltIn({ apiVersion, kind });
    const hasNamespace = !hasNone && !isClusterScoped({ apiVersion, kind, metadata: { name } });
    const ref = { apiVersion, kind, namespace: hasNamespace ? namespace || loaded.namespace : undefined, name };
    const isOwn = members.some(
      ({ object }) => identityOf({ ...refOf(object), ...(hasNone && { namespace: undefined }) }) === identityOf(ref),
    );
    const refuse = (fault: string, remedy: string): never => {
      throw new InputError({ ...placeOf('retire', index), message: `${describeRef(ref)} ${fault}`, remedy });
    };
    if (isOwn || `${name}-`.startsWith(`${controllerName(config.name)}-`)) {
      refuse('is part of the payload', 'Remove this entry. To take the object over, install with --adopt.');
    }
    if (isReplaceableKind(ref, config)) return ref;
    const remedy = isBuiltIn(ref)
      ? 'Check its apiVersion and kind. bindata never deletes what holds data, so do that by hand.'
      : `If it holds none, add ${groupKindOf(ref)} to replaceableKinds.`;
    return refuse('may hold data', remedy);
  });
}
