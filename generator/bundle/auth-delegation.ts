import { CLUSTER_ROLE, ROLE } from '../../core/kube/kinds.ts';
import type { KubeObject } from '../../core/kube/object.ts';
import { unique } from '../../core/lists.ts';
import { AUTH_READER } from '../transform/namespace.ts';
import { accountOf, deploymentSpec, generatedName, type Bundle } from './bundle.ts';
import { binding } from './permissions.ts';
import { apiDefinitions, apiEndpoint, webhookDefinitions, webhookEndpoint } from './services.ts';

/**
 * A server that leaves authentication and authorization to the main API server needs permission to ask it. Every
 * aggregated API server does so, and a webhook server does if it is built on the same library.
 */
export function authDelegation(bundle: Bundle): KubeObject[] {
  const { authDelegation: isAskedFor = false, webhooks = true } = bundle.settings;
  const endpoints = [
    ...apiDefinitions(bundle).map((definition) => apiEndpoint(bundle, definition)),
    ...(isAskedFor && webhooks ? webhookDefinitions(bundle) : []).map((one) => webhookEndpoint(bundle, one)),
  ];
  const accounts = endpoints.map(({ deployment }) => accountOf(deploymentSpec(bundle, deployment)));
  return unique(accounts).flatMap((account) => {
    const delegator = { name: generatedName(bundle, account, 'auth-delegator') };
    const reader = { name: generatedName(bundle, account, 'auth-reader'), namespace: AUTH_READER.namespace };
    return [
      binding(bundle, delegator, { ...CLUSTER_ROLE, name: 'system:auth-delegator' }, account),
      binding(bundle, reader, { ...ROLE, name: AUTH_READER.name }, account),
    ];
  });
}
