import { fields, text } from '../json/view.ts';

/** cert-manager's Certificate. */
export const certificateView = fields({ spec: fields({ secretName: text, issuerRef: fields({ name: text }) }) });
