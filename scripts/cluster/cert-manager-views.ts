import { fields, flag, mapping, text, texts, withDefault } from '../../core/json/view.ts';

export const certificateView = fields({
  spec: fields({
    secretName: text,
    secretTemplate: fields({ labels: mapping, annotations: mapping }),
    commonName: text,
    subject: fields({ organizations: texts }),
    duration: withDefault(text, '2160h'),
    privateKey: fields({ rotationPolicy: text }),
    dnsNames: texts,
    ipAddresses: texts,
    isCA: flag,
    issuerRef: fields({ kind: withDefault(text, 'Issuer'), name: withDefault(text, '') }),
  }),
});

export const issuerView = fields({ spec: fields({ ca: fields({ secretName: text }) }) });

export const tlsSecretView = fields({ data: fields({ 'tls.crt': text, 'tls.key': text, 'ca.crt': text }) });
