import { API_SERVICE, CLUSTER_ROLE, ROLE } from '../../core/kube/kinds.ts';
import { unique } from '../../core/lists.ts';
import type { KubeObject } from '../../core/kube/object.ts';
import { AUTH_READER } from '../transform/namespace.ts';
import { accountOf, deploymentSpec, generatedName, requiredText, type Bundle } from './bundle.ts';
import { binding } from './permissions.ts';
import { apiDefinitions, apiEndpoint, serviceReference } from './services.ts';

const OLM_PRIORITIES = { groupPriorityMinimum: 2000, versionPriority: 15 };

/** A bundle lists each kind, and the kinds of one group and version share an APIService. */
export function apiServices(bundle: Bundle): KubeObject[] {
  const all = apiDefinitions(bundle).map((definition): KubeObject => {
    const group = requiredText(bundle, definition, 'group', 'an APIService definition');
    const version = requiredText(bundle, definition, 'version', 'an APIService definition');
    const service = serviceReference(bundle, apiEndpoint(bundle, definition));
    const spec = { group, version, service, ...OLM_PRIORITIES };
    return { ...API_SERVICE, metadata: { name: `${version}.${group}` }, spec };
  });
  return [...new Map(all.map((object) => [object.metadata.name, object])).values()];
}

/** An aggregated API server leaves authentication and authorization to the main one, and needs permission to ask it. */
export function authDelegation(bundle: Bundle): KubeObject[] {
  const accounts = apiDefinitions(bundle).map((definition) =>
    accountOf(deploymentSpec(bundle, apiEndpoint(bundle, definition).deployment)),
  );
  return unique(accounts).flatMap((account) => {
    const delegator = { name: generatedName(bundle, account, 'auth-delegator') };
    const reader = { name: generatedName(bundle, account, 'auth-reader'), namespace: AUTH_READER.namespace };
    return [
      binding(bundle, delegator, { ...CLUSTER_ROLE, name: 'system:auth-delegator' }, account),
      binding(bundle, reader, { ...ROLE, name: AUTH_READER.name }, account),
    ];
  });
}
