import { withValue, type Json, type JsonObject } from '../../core/json/json.ts';
import { SERVICE } from '../../core/kube/kinds.ts';
import { groupBy } from '../../core/lists.ts';
import type { KubeObject } from '../../core/kube/object.ts';
import { number } from '../../core/json/view.ts';
import { serviceView } from '../../core/kube/services.ts';
import serviceTemplate from '../../templates/operator/service.yaml.hbs';
import { ofKind } from '../model/manifest.ts';
import { objectTemplate } from '../model/template.ts';
import { bundleError, deploymentSpec, requiredText, type Bundle } from './bundle.ts';
import { type ApiView, type WebhookDefinitionView } from './csv.ts';

const HTTPS = 443;
const MAX_SERVICE_NAME = 63;
const SUFFIX = '-service';

/** How the API server reaches one webhook or API of the bundle. */
export type Endpoint = { readonly deployment: string; readonly port: number; readonly targetPort: Json };

type Port = { name: string; port: number; targetPort: Json };
const renderService = objectTemplate<{ name: string; namespace: string; selector: Json; ports: Port[] }>(
  serviceTemplate,
);

export const webhookDefinitions = ({ csv }: Bundle): readonly WebhookDefinitionView[] => csv.spec.webhookdefinitions;
export const apiDefinitions = ({ csv }: Bundle): readonly ApiView[] => csv.spec.apiservicedefinitions.owned;

/** Despite its name, a webhook's `containerPort` is the port of the Service. */
export function webhookEndpoint(bundle: Bundle, definition: WebhookDefinitionView): Endpoint {
  const port = definition.containerPort || HTTPS;
  const deployment = requiredText(bundle, definition, 'deploymentName', 'a webhook definition');
  return { deployment, port, targetPort: definition.targetPort || port };
}

export function apiEndpoint(bundle: Bundle, definition: ApiView): Endpoint {
  const deployment = requiredText(bundle, definition, 'deploymentName', 'an APIService definition');
  const targetPort = definition.containerPort || HTTPS;
  const isTaken = webhookDefinitions(bundle)
    .map((webhook) => webhookEndpoint(bundle, webhook))
    .some((other) => other.deployment === deployment && other.port === HTTPS && other.targetPort !== targetPort);
  return { deployment, port: isTaken ? targetPort : HTTPS, targetPort };
}

/** OLM's name for it, which some operators rely on. */
function serviceName(deployment: string): string {
  return `${deployment.replaceAll('.', '-').slice(0, MAX_SERVICE_NAME - SUFFIX.length)}${SUFFIX}`;
}

export function serviceReference({ namespace }: Bundle, { deployment, port }: Endpoint): JsonObject {
  return { name: serviceName(deployment), namespace, port };
}

function portsOf(bundle: Bundle, endpoints: readonly Endpoint[]): Port[] {
  const ports = new Map<number, Port>();
  for (const { deployment, port, targetPort } of endpoints) {
    if ((ports.get(port)?.targetPort ?? targetPort) !== targetPort) {
      throw bundleError(bundle, `port ${port} of the Deployment "${deployment}" has two different target ports`);
    }
    ports.set(port, { name: String(port), port, targetPort });
  }
  return [...ports.values()].toSorted((a, b) => a.port - b.port);
}

/** One Service for each Deployment that the API server calls. A shipped one of that name keeps its other ports. */
export function services(bundle: Bundle): KubeObject[] {
  const endpoints = [
    ...webhookDefinitions(bundle).map((definition) => webhookEndpoint(bundle, definition)),
    ...apiDefinitions(bundle).map((definition) => apiEndpoint(bundle, definition)),
  ];
  return [...groupBy(endpoints, ({ deployment }) => deployment)].map(([deployment, own]) => {
    const name = serviceName(deployment);
    const spec = deploymentSpec(bundle, deployment);
    const selector = spec.selector.matchLabels ?? spec.template.metadata.labels ?? {};
    const ports = portsOf(bundle, own);
    const shipped = ofKind(bundle.others, SERVICE).find(({ object }) => object.metadata.name === name)?.object;
    if (!shipped) return renderService({ name, namespace: bundle.namespace, selector, ports });
    const theirs = serviceView(shipped).spec;
    const otherPorts = theirs.ports
      .filter((other) => !ports.some(({ port }) => port === other.port))
      .map((other) => ({ name: String(number(other.port)), ...other.json }));
    return withValue(shipped, ['spec'], { ...theirs.json, selector, ports: [...ports, ...otherPorts] });
  });
}
