import { anything, fields, flag, list, listOf, mapping, number, optional, text, texts } from '../../core/json/view.ts';
import { withJson, type Viewed } from '../../core/json/view.ts';
import { podSpecView } from '../../core/kube/pods.ts';

const deploymentSpecView = withJson({
  selector: fields({ matchLabels: mapping }),
  template: fields({ metadata: fields({ labels: mapping, annotations: mapping }), spec: podSpecView }),
});

const permissionsView = listOf(fields({ serviceAccountName: text, rules: list }));

const webhookDefinitionView = withJson({
  type: text,
  generateName: text,
  deploymentName: text,
  containerPort: number,
  targetPort: anything,
  webhookPath: text,
  admissionReviewVersions: anything,
  sideEffects: anything,
  reinvocationPolicy: anything,
  conversionCRDs: texts,
});

/** A CRD or an aggregated API that a bundle owns or requires. */
export const apiView = fields({
  name: text,
  group: text,
  version: text,
  kind: text,
  deploymentName: text,
  containerPort: number,
});
const apisView = fields({ owned: listOf(apiView), required: listOf(apiView) });

/** A ClusterServiceVersion, as far as it decides what is installed. */
export const csvView = withJson({
  metadata: fields({ name: text, namespace: text, annotations: mapping }),
  spec: fields({
    version: text,
    minKubeVersion: text,
    nativeAPIs: listOf(apiView),
    installModes: listOf(fields({ type: text, supported: flag })),
    install: fields({
      spec: fields({
        deployments: listOf(fields({ name: text, label: mapping, spec: optional(deploymentSpecView) })),
        permissions: permissionsView,
        clusterPermissions: permissionsView,
      }),
    }),
    webhookdefinitions: listOf(webhookDefinitionView),
    customresourcedefinitions: apisView,
    apiservicedefinitions: apisView,
    relatedImages: listOf(fields({ image: text })),
  }),
});

export type CsvView = Viewed<typeof csvView>;
export type DeploymentSpecView = Viewed<typeof deploymentSpecView>;
export type WebhookDefinitionView = Viewed<typeof webhookDefinitionView>;
export type ApiView = Viewed<typeof apiView>;
