interface Item {
  cost: number;
}

function price(item: Item): number {
  type Money = number;
  const total = item.cost * 2;
  return total as Money;
}

price({ cost: 2 });
