// watch: this.#balance
// watch: this.#fee()
// watch: this.owner
class Account {
  #balance = 10;
  static opened = 0;
  constructor(owner) {
    this.owner = owner;
    Account.opened += 1;
  }
  #fee() {
    return 1;
  }
  withdraw(amount) {
    const cost = amount + this.#fee();
    this.#balance -= cost;
    return this.#balance;
  }
}
class Savings extends Account {
  constructor(owner, rate) {
    super(owner);
    this.rate = rate;
  }
  withdraw(amount) {
    const left = super.withdraw(amount * 2);
    return left;
  }
}
function bank() {
  const account = new Savings("Ada", 2);
  account.withdraw(3);
  return account;
}
debugger;
bank();
