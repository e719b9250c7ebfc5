function t(c,o){let e=URL.createObjectURL(new Blob([o]));Object.assign(document.createElement("a"),{href:e,download:c}).click(),URL.revokeObjectURL(e)}export{t as a};
